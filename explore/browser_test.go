package explore

import (
	"bytes"
	"context"
	"fmt"
	"image/png"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/browser"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
)

// A tab is a site's page in Chromium.
type tab struct {
	*site
	ctx context.Context
}

// helpers are what the tests' expressions may use.
const helpers = `const one = (s) => document.querySelector(s), count = (s) => document.querySelectorAll(s).length,
	says = (s, words) => one(s)?.checkVisibility() && one(s).textContent.includes(words);`

func (p *tab) do(steps ...chromedp.Action[chromedp.Void]) {
	p.Helper()
	if err := chromedp.Do(p.ctx, steps...); err != nil {
		p.Fatal(err)
	}
}

// expect waits until the page is at rest and an expression holds.
func (p *tab) expect(expression string) {
	p.Helper()
	check := fmt.Sprintf(`() => { %s return document.body.ariaBusy === "false" && Boolean(%s) }`, helpers, expression)
	if _, err := chromedp.Run(p.ctx, chromedp.PollFunction[bool](check, chromedp.WithPollingInterval(20*time.Millisecond))); err != nil {
		text, _ := chromedp.Run(p.ctx, chromedp.Evaluate[string]("document.body.innerText"))
		p.Fatalf("%s: %v, on the page\n%s", expression, err, text)
	}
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
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(path), chromedp.DisableGPU, chromedp.WindowSize(1280, 860),
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true), chromedp.Flag("no-sandbox", os.Geteuid() == 0))
	ctx, stop := chromedp.NewExecAllocator(t.Context(), options...)
	defer stop()
	ctx, stop = chromedp.NewContext(ctx)
	defer stop()
	if err := chromedp.Do(ctx); err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		name, model string
		use         func(*tab)
	}{
		{"click", pitchfork, clicking}, {"slide", pitchfork, sliding}, {"keys", pitchfork, typing}, {"edit", pitchfork, editing},
		{"export", pitchfork, exporting}, {"paint", example("hopfield"), painting}, {"narrow", example("leaky"), narrowing},
	} {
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
			p.do(chromedp.Navigate(p.url))
			p.expect(`count("#charts figure")`)
			c.use(p)
		})
	}
}

const area = "#axes .border"

func clicking(p *tab) {
	p.expect(`count("#marks .stable") == 2 && count("#marks .saddle") == 1 && says("#fates", "fixed point, 50%") && count("#runs g") == 1`)
	x, y := p.at(area, 2.0/3, 0.5)
	p.do(chromedp.MouseEvent("mouseMoved", x, y))
	p.expect(`says("#tip", "stable node\nx = 1, y = 0\nλ = −1, −2")`)

	p.click(area, 0.1, 0.2)
	p.expect(`count("#runs g") == 2 && count("#charts figure") == 3 && says("#charts", "energy: it never rises")`)
	p.keys("#moment", kb.End)
	p.expect(`says("#clock", "t = 10") && ((run, well) => Math.abs(run.right - well.x - well.width/2) < 3)(
		one("#runs g:last-child path").getBoundingClientRect(), one("#marks .stable").getBoundingClientRect())`)
	p.click(area, 0.55, 0.45, chromedp.ButtonModifiers(chromedp.ModifierShift))
	p.expect(`count("#runs g") == 3 && says("#clock", "t = −")`)

	p.drag(area, 0.8, 0.5, 0.1, 0.5)
	p.expect(`count("#runs g") == 3 && count("#marks .mark") == 0 && /--window 1\.[12]\d*:7\.[12]/.test(one("#command").textContent)`)
	p.click("#home", 0.5, 0.5)
	p.expect(`says("#command", "--window -3:3,-2:2") && count("#marks .mark") == 3`)
	p.click("[name=energy]", 0.5, 0.5)
	p.click("[name=flow]", 0.5, 0.5)
	p.expect(`one("#lines .energy").checkVisibility() && !one("#lines .flow").checkVisibility()`)
}

func sliding(p *tab) {
	p.drag("[type=range][name=r]", 0.35, 0.5, 1, 0.5)
	p.expect(`one("[type=number][name=r]").value == 3 && says("#command", "--set r=3") && one("#marks .stable").ariaLabel.includes("x = −1.732")`)
	p.keys("[type=number][name=r]", "-5\r")
	p.expect(`count("#marks .mark") == 1 && one("[type=range][name=r]").value == -5 && says("#fates", "100%")`)
	p.click(".slider button", 0.5, 0.5)
	p.expect(`count("#marks .mark") == 3 && !says("#command", "--set")`)
}

func typing(p *tab) {
	p.keys("#plane", kb.ArrowLeft+kb.ArrowUp+kb.Enter)
	p.expect(`count("#runs g") == 2`)
	p.keys("#plane", kb.ArrowRight, chromedp.ModifierShift)
	p.keys("#plane", "-")
	p.expect(`says("#command", "--window -3.9:5.1,-3:3")`)
	p.keys("#plane", kb.Delete)
	p.expect(`count("#runs g") == 0`)
	p.keys("#plane", kb.Tab)
	p.expect(`says("#tip", "x = −1")`)
	p.keys("[type=range][name=k]", kb.ArrowRight)
	p.keys("#x-axis", kb.ArrowDown)
	p.expect(`says("#command", "--set k=1.01 --axes y,x --window -2:2,-3:3")`)
}

func editing(p *tab) {
	p.keys("[type=number][name=r]", "2\r")
	p.keys("[type=number][name=k]", "3\r")
	p.expect(`says("#command", "--set r=2 --set k=3")`)
	edited := strings.NewReplacer("r: 1", "r: -1", "Pitchfork", "<i>One</i> well").Replace(pitchfork)
	save(p, p.path, edited)
	p.expect(`says("h1", "<i>One</i> well") && count("#marks .mark") == 1 && one("#marks .mark").ariaLabel.includes("λ = −1, −3")`)

	save(p, p.path, strings.Replace(edited, "-k*y", "-k*why # <i>", 1))
	p.expect(`says("#errors", "model.yaml:5:13") && says("#excerpt", "dy/dt: -k*why # <i>") && count("#marks .mark") == 1 && !count("h1 i, #errors i")`)
	p.click(area, 0.2, 0.2)
	p.expect(`count("#runs g") == 2`)

	save(p, p.path, "name: Three\nequations: {a': -a, b': -b, z': -z}\ninitial: {z: 1}")
	p.expect(`says("h1", "Three") && !one("#file-error").checkVisibility() && says("#caveats", "a slice at z = 1") && count("#y-axis option") == 3`)
}

func exporting(p *tab) {
	folder := p.TempDir()
	must(chromedp.CallBrowser(p.ctx, browser.SetDownloadBehavior, browser.SetDownloadBehaviorParams{Behavior: "allow", DownloadPath: folder}))
	must(chromedp.CallBrowser(p.ctx, browser.SetPermission, browser.SetPermissionParams{Permission: &browser.PermissionDescriptor{Name: "clipboard-read"}, Setting: "granted"}))
	download := func(format string) []byte {
		p.click("#"+format, 0.5, 0.5)
		for range 3000 {
			if content, _ := os.ReadFile(filepath.Join(folder, "Pitchfork."+format)); len(content) > 0 {
				return content
			}
			time.Sleep(10 * time.Millisecond)
		}
		return nil
	}
	p.click("[name=manifolds]", 0.5, 0.5)
	if svg := string(download("svg")); !strings.Contains(svg, ">dx/dt = 0<") || !strings.Contains(svg, ">run<") || strings.Contains(svg, "manifold") {
		p.Error("the SVG does not have the layers of the page")
	}
	if _, err := png.Decode(bytes.NewReader(download("png"))); err != nil {
		p.Error(err)
	}
	p.click("#copy", 0.5, 0.5)
	p.expect(`says("#copy", "Copied")`)
	copied := must(chromedp.Run(p.ctx, chromedp.Evaluate[string]("navigator.clipboard.readText()", chromedp.EvalAwaitPromise)))
	if !strings.HasPrefix(copied, "dynsim phase ") || !strings.HasSuffix(copied, " --axes x,y --window -3:3,-2:2 --basins") {
		p.Errorf("copied %q", copied)
	}
}

func painting(p *tab) {
	const same = `((a, b) => a.every((x, i) => Math.abs(x - b[i]) < 9))(...["#state", "#patterns button:nth-child(%d) canvas"].map(
		(s) => one(s).getContext("2d").getImageData(0, 0, 12, 12).data))`
	p.expect(`says("#outcome", "pattern 2, with every neuron right") && says("#charts", "energy: it never rises")`)
	p.click("#blank", 0.5, 0.5)
	p.expect(`says("#outcome", "Recall: none")`)
	p.drag("#cue", 0.04, 0.04, 0.96, 0.96)
	p.drag("#cue", 0.96, 0.04, 0.04, 0.96)
	p.expect(`says("#outcome", "pattern 3, with every neuron right") && says("#command", "v=[1,0,0,0,0,0,0,0,0,0,0,1,0,1,")`)
	p.keys("#moment", kb.End)
	p.expect(fmt.Sprintf(same, 4))
	p.keys("#cue", kb.ArrowRight+" ")
	p.expect(`says("#command", "v=[1,1,0,")`)
	p.keys("[type=range][name=shown]", kb.ArrowLeft)
	p.expect(`says("#outcome", "pattern 1, with every neuron right")`)
}

func narrowing(p *tab) {
	p.do(chromedp.EmulateViewport(360, 740))
	p.expect(`document.documentElement.scrollWidth <= 360 && one("#axes .border").getBoundingClientRect().width > 240 &&
		one("#marks .stable").ariaLabel.includes("v = 3") && one("#lines .rate").checkVisibility()`)
	p.keys("[type=number][name=C]", "0\r")
	p.expect(`says("#view-error", "C") && count("#marks .stable") == 1`)
}
