package explore

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/chromedp/cdproto/browser"
	"github.com/chromedp/chromedp"
)

// A tab is a site's page in Chromium.
type tab struct {
	*site
	ctx context.Context
}

// helpers are what the tests' expressions may use.
const helpers = `const one = (s) => document.querySelector(s), count = (s) => document.querySelectorAll(s).length,
	says = (s, words) => one(s)?.checkVisibility() && one(s).textContent.includes(words),
	box = (s) => one(s).getBoundingClientRect(), number = (name) => one("[type=number][name=" + name + "]").valueAsNumber,
	faded = (s) => getComputedStyle(one(s)).opacity < 0.5,
	colour = (words) => [...document.querySelectorAll("#fates li")].find((li) => li.textContent.includes(words))?.firstChild.style.color,
	longest = (s) => Math.max(...one(s).getAttribute("d").split("M").flatMap((line) => line.split("L").map((at) => at.split(" ")).map(
		([x, y], i, all) => i && Math.hypot(x - all[i - 1][0], y - all[i - 1][1]))));`

func (p *tab) do(steps ...chromedp.Action[chromedp.Void]) {
	p.Helper()
	if err := chromedp.Do(p.ctx, steps...); err != nil {
		p.Fatal(err)
	}
}

// expect waits until the page is at rest and an expression holds. An error may only mean that a page is still loading.
func (p *tab) expect(expression string) {
	p.Helper()
	check := fmt.Sprintf(`{ %s !window.leaving && document.body.ariaBusy === "false" && Boolean(%s) }`, helpers, expression)
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(50 * time.Millisecond) {
		holds, err := chromedp.Run(p.ctx, chromedp.Evaluate[bool](check))
		if holds {
			return
		}
		if time.Now().After(deadline) {
			p.Fatalf("%s: %v, on the page %q", expression, err, p.text("location.hash + document.body.innerText"))
		}
	}
}

// leave goes to a new page, and keeps expect from taking the old one for it.
func (p *tab) leave(to chromedp.Action[chromedp.Void]) {
	p.run("window.leaving = true")
	p.do(to)
}

// at returns the pixel that lies a share of the way across an element and down it.
func (p *tab) at(selector string, across, down float64) (x, y float64) {
	box := must(chromedp.Run(p.ctx, chromedp.Evaluate[struct{ X, Y, Width, Height float64 }](
		fmt.Sprintf("document.querySelector(%q).getBoundingClientRect().toJSON()", selector))))
	return box.X + across*box.Width, box.Y + down*box.Height
}

func (p *tab) click(selector string, across, down float64, options ...chromedp.MouseOption) {
	x, y := p.at(selector, across, down)
	p.do(chromedp.MouseClickXY(x, y, options...))
}

func (p *tab) drag(selector string, across, down, toAcross, toDown float64) {
	x, y := p.at(selector, across, down)
	toX, toY := p.at(selector, toAcross, toDown)
	p.do(chromedp.DragAndDropXY(x, y, toX, toY))
}

func (p *tab) keys(selector, keys string, modifiers ...chromedp.Modifier) {
	p.do(chromedp.Evaluate[chromedp.Void](fmt.Sprintf("{ const e = document.querySelector(%q); e.focus(); e.select?.() }", selector)),
		chromedp.KeyEvent(keys, chromedp.KeyModifiers(modifiers...)))
}

func TestInChromium(t *testing.T) {
	path, err := exec.LookPath("chromium")
	if err != nil {
		t.Skip("chromium is not installed")
	}
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(path), chromedp.DisableGPU, chromedp.WindowSize(1280, 720),
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true), chromedp.Flag("no-sandbox", os.Geteuid() == 0))
	ctx, stop := chromedp.NewExecAllocator(t.Context(), options...)
	defer stop()
	ctx, stop = chromedp.NewContext(ctx)
	defer stop()
	if err := chromedp.Do(ctx); err != nil {
		t.Fatal(err)
	}
	for _, c := range stories {
		t.Run(c.name, func(t *testing.T) {
			p := &tab{site: serve(t, c.model)}
			var closeTab context.CancelFunc
			p.ctx, closeTab = chromedp.NewContext(ctx)
			messages, complaints := chromedp.Console(p.ctx), make(chan []string)
			go func() {
				var all []string
				for message, err := range messages {
					if err == nil && message.Source != "network" { // which tells of each refused value
						all = append(all, message.String())
					}
				}
				complaints <- all
			}()
			defer func() {
				closeTab()
				for _, complaint := range <-complaints {
					t.Error("on the console:", complaint)
				}
			}()
			defer func() {
				if pictures != "" {
					keep(t, c.name+".png", must(chromedp.Run(p.ctx, chromedp.CaptureScreenshot())))
				}
			}()
			p.do(chromedp.EmulateViewport(1280, 720), chromedp.Navigate(p.url))
			p.expect(`count("#charts figure")`)
			c.use(p)
		})
	}
}

// set types a value into a slider's box.
func (p *tab) set(name, value string) { p.keys("[type=number][name="+name+"]", value+"\r") }

func (p *tab) press(selector string) { p.click(selector, 0.5, 0.5) }

func (p *tab) run(script string) {
	p.do(chromedp.Evaluate[chromedp.Void]("{" + helpers + script + "}"))
}

func (p *tab) choose(menu, name string) {
	p.run(fmt.Sprintf(`one(%q).value = %q; one(%[1]q).dispatchEvent(new Event("change"))`, menu, name))
}

func (p *tab) text(expression string) string {
	return must(chromedp.Run(p.ctx, chromedp.Evaluate[string]("{"+helpers+"String("+expression+")}")))
}

// download presses the button of a format, and returns the file of that name.
func (p *tab) download(name, format string) []byte {
	folder := p.TempDir()
	must(chromedp.CallBrowser(p.ctx, browser.SetDownloadBehavior, browser.SetDownloadBehaviorParams{Behavior: "allow", DownloadPath: folder}))
	p.press("#" + format)
	return awaitFile(p, filepath.Join(folder, name+"."+format))
}

func awaitFile(t testing.TB, path string) []byte {
	for range 6000 {
		if content, _ := os.ReadFile(path); len(content) > 0 {
			keep(t, filepath.Base(path), content)
			return content
		}
		time.Sleep(10 * time.Millisecond)
	}
	t.Fatal(path, "did not appear")
	return nil
}

// pictures is a folder in which to keep the downloads, and a screenshot of the end of each story.
var pictures = os.Getenv("DYNSIM_PICTURES")

func keep(t testing.TB, name string, content []byte) {
	if pictures != "" {
		if err := os.WriteFile(filepath.Join(pictures, name), content, 0o644); err != nil {
			t.Error(err)
		}
	}
}
