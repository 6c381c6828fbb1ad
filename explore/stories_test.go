package explore

import (
	"bytes"
	"fmt"
	"image/png"
	"strings"

	"github.com/chromedp/cdproto/browser"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
)

// stories are what users do in the browser, each with a model.
var stories = []struct {
	name, model string
	use         func(*tab)
}{
	{"click", pitchfork, clicking}, {"slide", pitchfork, sliding}, {"keys", pitchfork, typing}, {"edit", pitchfork, editing},
	{"export", pitchfork, exporting}, {"paint", example("hopfield"), paintingCues}, {"narrow", example("leaky"), narrowing},
	{"reload", example("two-neurons"), reloading}, {"restart", pitchfork, restarting}, {"initial", pitchfork, editingTheRun},
	{"colours", example("two-neurons"), keepingColours}, {"derived", example("two-neurons"), movingDerivedParameters},
	{"slice", example("hodgkin-huxley"), slicing}, {"long", example("fitzhugh-nagumo"), runningLong},
	{"fade", example("hopfield"), fading}, {"flat", flatMemory, savingFlatPatterns}, {"diagram", bautin, pickingInTheDiagram},
	{"angle", pendulum, turning}, {"reset", example("adapting-neuron"), resetting}, {"drive", forced, driving}, {"delay", delayed, delaying},
}

const flatMemory = `name: 記憶
model: hopfield
parameters: {patterns: 'sign(normal(3, 200))', cue: 'patterns[1]', gain: 5}
time: 5
`

const forced = `name: Forced wells
parameters: {A: 0}
equations: {x': y, y': x - x^3 - y + A*sin(t)}
initial: {x: 0.3, y: 1}
region: {x: [-2, 2], y: [-2, 2]}
`

// The origin loses its stability at a lag of pi/2, though it is a stable node without the delay.
const delayed = `name: Delayed feedback
parameters: {lag: 2}
equations: {x': '-tanh(delay(x, lag))', y': 2*(x - y)}
initial: {x: 0.2, y: 0}
region: {x: [-2, 2], y: [-2, 2]}
time: 60
`

const area = "#axes .border"

func clicking(p *tab) {
	p.expect(`count("#marks .stable") == 2 && count("#marks .saddle") == 1 && says("#fates", "rest at (−1, 0), 50%") && count("#runs g") == 1`)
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
	p.press("#home")
	p.expect(`says("#command", "--window -3:3,-2:2") && count("#marks .mark") == 3`)
	p.press("[name=energy]")
	p.press("[name=flow]")
	p.expect(`one("#lines .energy").checkVisibility() && !one("#lines .flow").checkVisibility()`)
}

func sliding(p *tab) {
	p.drag("[type=range][name=r]", 0.35, 0.5, 1, 0.5)
	p.expect(`one("[type=number][name=r]").value == 3 && says("#command", "--set r=3") && one("#marks .stable").ariaLabel.includes("x = −1.732")`)
	p.set("r", "-5")
	p.expect(`count("#marks .mark") == 1 && one("[type=range][name=r]").value == -5 && says("#fates", "100%")`)
	p.press(".slider button")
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
	for _, window := range []string{"-2.933:3.067,-2:2", "-2.289:1.711,-1.333:1.333"} {
		p.do(chromedp.KeyEvent("+"))
		p.expect(fmt.Sprintf(`says("#command", %q) && says("#tip", "x = −1")`, window))
	}
	p.keys("[type=range][name=k]", kb.ArrowRight)
	p.keys("#x-axis", kb.ArrowDown)
	p.expect(`says("#command", "--set k=1.01 --axes y,x --window -2:2,-3:3")`)
}

func editing(p *tab) {
	p.set("r", "2")
	p.set("k", "3")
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
	must(chromedp.CallBrowser(p.ctx, browser.SetPermission, browser.SetPermissionParams{Permission: &browser.PermissionDescriptor{Name: "clipboard-read"}, Setting: "granted"}))
	p.press("[name=manifolds]")
	if svg := string(p.download("Pitchfork", "svg")); !strings.Contains(svg, ">dx/dt = 0<") || !strings.Contains(svg, ">run<") || !strings.Contains(svg, "r = 1;  k = 1") || strings.Contains(svg, "manifold") {
		p.Error("the SVG does not have the layers of the page")
	}
	if _, err := png.Decode(bytes.NewReader(p.download("Pitchfork", "png"))); err != nil {
		p.Error(err)
	}
	p.keys("[type=number][name=r]", "2") // not yet entered
	// The button confirms only briefly, which may be over before the page is at rest.
	p.run(`{ const button = document.querySelector("#copy");
		new MutationObserver(() => window.confirmed ||= button.textContent == "Copied").observe(button, {childList: true}) }`)
	p.press("#copy")
	p.expect("window.confirmed")
	copied := must(chromedp.Run(p.ctx, chromedp.Evaluate[string]("navigator.clipboard.readText()", chromedp.EvalAwaitPromise)))
	if !strings.HasPrefix(copied, "dynsim phase ") || !strings.HasSuffix(copied, " --set r=2 --axes x,y --window -3:3,-2:2 --basins") {
		p.Errorf("copied %q", copied)
	}
}

func paintingCues(p *tab) {
	const same = `((a, b) => a.every((x, i) => Math.abs(x - b[i]) < 9))(...["#state", "#patterns button:nth-child(%d) canvas"].map(
		(s) => one(s).getContext("2d").getImageData(0, 0, 12, 12).data))`
	p.expect(`says("#outcome", "pattern 2, with every neuron right") && says("#charts", "energy: it never rises")`)
	p.press("#blank")
	p.expect(`says("#outcome", "Recall: none")`)
	p.drag("#cue", 0.04, 0.04, 0.96, 0.96)
	p.drag("#cue", 0.96, 0.04, 0.04, 0.96)
	p.expect(`says("#outcome", "pattern 3, with every neuron right") && says("#command", "v=[1,0,0,0,0,0,0,0,0,0,")`)
	p.keys("#moment", kb.End)
	p.expect(fmt.Sprintf(same, 4))
	p.keys("#cue", kb.ArrowRight+" ")
	p.expect(`says("#command", "v=[1,1,0,")`)
	p.keys("[type=range][name=shown]", kb.ArrowLeft)
	p.expect(`says("#outcome", "pattern 1, with every neuron right") && says("#restore", "my cue") && location.hash.includes("shelved")`)
	p.leave(chromedp.Reload())
	p.expect(`says("#outcome", "pattern 1")`)
	p.press("#restore")
	p.expect(`says("#outcome", "pattern 3") && says("#command", "v=[1,1,0,")`)
	p.keys("[type=range][name=shown]", kb.End)
	p.expect(`number("shown") == 3 && !says("#view-error", "")`)
}

func narrowing(p *tab) {
	p.do(chromedp.EmulateViewport(360, 740))
	p.expect(`document.documentElement.scrollWidth <= 360 && one("#axes .border").getBoundingClientRect().width > 240 &&
		one("#marks .stable").ariaLabel.includes("v = 3") && one("#lines .rate").checkVisibility()`)
	p.set("C", "0")
	p.expect(`says("#view-error", "C = 0") && !says("#view-error", "model.yaml") && faded("#frame")`)
}

func reloading(p *tab) {
	const view = `one("#command").textContent + count("#runs g") + one("#duration").value + one("[name=flow]").checked + colour("(0.")`
	p.set("gain", "2")
	p.keys("#duration", "7\r")
	p.press("[name=flow]")
	p.run(`one("#plane").dispatchEvent(new KeyboardEvent("keydown", {key: "+"}))`)
	p.click(area, 0.2, 0.3, chromedp.ClickCount(1))
	p.click(area, 0.2, 0.3, chromedp.ClickCount(2))
	p.expect(`count("#runs g") == 2 && location.hash.includes("set=gain:2&window=") && location.hash.includes("runs=initial~")`)
	before := p.text(view)
	p.leave(chromedp.Reload())
	p.expect(fmt.Sprintf(`%s == %q`, view, before))
	p.keys("#duration", "-3\r")
	p.expect(`one("#duration").value == 30`)

	p.leave(chromedp.Navigate(p.url + "/?typed#set=gain:3;gone:1&window=1;x&runs=initial~v[0]:0.5;v[1]:0.1/backward"))
	p.expect(`number("gain") == 3 && says("#notice", "window") && count("#runs g") == 2 && !says("#view-error", "")`)
	p.press("#keys")
	p.expect(`says("#help", "Delete")`)
}

func restarting(p *tab) {
	p.set("r", "2")
	p.expect(`says("#command", "r=2")`)
	p.server.Close()
	p.set("k", "2")
	p.expect(`says("#stopped", "same command") && !says("#view-error", "") && !says("#file-error", "") && box("#stopped").right < box("#replay").left`)
	p.start("model.yaml", pitchfork)
	p.expect(`!says("#stopped", "") && says("#command", "--set r=2 --set k=2") && !faded("#frame")`)

	p.run(`window.awake = fetch; window.fetch = () => new Promise(() => {})`) // the tab sleeps
	p.expect(`true`)
	p.server.Close()
	p.start("pendulum.yaml", pendulum)
	p.run(`window.fetch = awake`)
	if svg := string(p.download("Pendulum", "svg")); !strings.Contains(svg, "torque = 0.5") {
		p.Error("the picture is not that of the new model")
	}
	p.expect(`says("h1", "Pendulum") && !says("#command", "--set") && says("#notice", "model.yaml")`)
}

func editingTheRun(p *tab) {
	p.keys("#duration", "3\r\t")
	p.expect(`location.hash.includes("duration=3") && box("#runs .start").x > box("#marks .saddle").x`)
	save(p, p.path, strings.NewReplacer("x: 0.5", "x: -2", "time: 10", "time: 4").Replace(pitchfork))
	p.expect(`one("#duration").value == 4 && box("#runs .start").x < box("#marks .stable").x`)
	for _, slip := range []string{"[1,1,0,0,1,1,1,0,0,1,1]", "[1,1,0,0,1,1,2,1,0,0,1,1]", "[1,1,0,0,1,1,1,1,0,0,1,1"} {
		save(p, p.path, strings.Replace(example("hopfield"), "[1,1,0,0,1,1,1,1,0,0,1,1]", slip, 1))
		p.expect(fmt.Sprintf(`says("#excerpt", "%s,")`, slip))
	}
}

func keepingColours(p *tab) {
	p.expect(`says("#fates", "rest at (0.57, 0.57), 5")`)
	orange := p.text(`colour("(0.")`)
	p.drag(area, 0.95, 0.05, 0.01, 0.99)
	p.expect(fmt.Sprintf(`says("#fates", "100%%") && colour("(0.") == %q`, orange))
	p.set("gain", "2")
	p.expect(fmt.Sprintf(`says("#fates", "(0.74, 0.74), 100%%") && colour("(0.") == %q && location.hash.includes("gain:2")`, orange))
	p.leave(chromedp.Reload())
	p.expect(fmt.Sprintf(`colour("(0.") == %q`, orange))
}

func movingDerivedParameters(p *tab) {
	p.set("tau", "1.22")
	p.expect(`number("R") == 1.22 && number("tau") == 1.22`)
	p.keys("[type=range][name=gain]", kb.Home)
	p.expect(`number("gain") == 0.01 && count("#marks .mark") == 1 && !says("#view-error", "")`)
	save(p, p.path, example("leaky"))
	p.expect(`says("h1", "leaky")`)
	p.keys("[type=range][name=tau]", kb.End)
	p.expect(`number("tau") == 3 && number("R") * number("C") == 3 && !says("#view-error", "") && count("#marks .stable") == 1`)
}

func slicing(p *tab) {
	const framed = `((window) => window[1] > -0.5 && window[3] < 1.5)(new URLSearchParams(location.hash).get("fitted").split(";"))`
	p.choose("#y-axis", "m")
	p.expect(`says("#command", "V,m") && location.hash.includes("axes=V;m") && ` + framed +
		` && box("#runs .run").width > box("#axes .border").width/2`)
	p.expect(`count("#marks .stable") == 1 && count("#fates .key") == 1 && says("#caveats", "all 4 states") && box("#fates").bottom < box("footer").top`)
	p.press("#clear")
	p.press("#home")
	p.expect(`count("#runs g") == 0 && location.hash.includes("runs=") && ` + framed)
	p.press("#hold")
	p.expect(`count("#marks .stable") == 2 && count("#fates .key") == 2 && says("#caveats", "runs too")`)
	p.click(area, 0.6, 0.5)
	p.expect(`Math.abs(box("#runs .run").right - box("#marks .stable:last-child").right) < 10`)
}

func runningLong(p *tab) {
	p.keys("#duration", "20000\r")
	p.keys("#moment", kb.End)
	p.expect(`says("#clock", "20000") && longest("#runs .run") < 10 && one("#orbits .stable-cycle").checkVisibility() &&
		one("#runs").compareDocumentPosition(one("#orbits")) & Node.DOCUMENT_POSITION_FOLLOWING`)
	p.choose("#vary", "I")
	p.expect(`count("#diagram .bifurcation[aria-label$=Hopf]") == 2`)
}

func fading(p *tab) {
	p.set("gain", "0.8")
	p.expect(`says("#outcome", "Recall: none")`)
	picture := must(png.Decode(bytes.NewReader(p.download("Hopfield recall", "png"))))
	size := picture.Bounds().Size()
	for x := size.X * 2 / 5; x < size.X*3/5; x++ {
		if grey, _, _, _ := picture.At(x, size.Y/2).RGBA(); grey < 0x6000 || grey > 0xb000 {
			p.Fatalf("the network has the shade %#x, and should have faded to grey", grey)
		}
	}
}

func savingFlatPatterns(p *tab) {
	p.expect(`one("#cue").width == 15 && one("#cue").height == 14`)
	picture := must(png.Decode(bytes.NewReader(p.download("記憶", "png"))))
	size, edges := picture.Bounds().Size(), 0
	for y := size.Y / 3; y < size.Y*2/3; y++ {
		if picture.At(size.X/2, y) != picture.At(size.X/2, y+1) {
			edges++
		}
	}
	if edges == 0 {
		p.Error("the picture has bars, and no grid")
	}
	p.expect(`says("#notice", "記憶") && says("#notice", "svg")`)
}

func pickingInTheDiagram(p *tab) {
	const frame, ready = "#branches .border", `one("#diagram").ariaBusy == "false" && `
	p.choose("#vary", "mu")
	p.set("mu", "-1.5")
	p.expect(ready + `count("[aria-label='subcritical Hopf']") && count("[aria-label='fold of cycles']") && count(".crossing") == 1 &&
		Math.abs(box("#slider-mark").x - box("#branches .border").x) < 3`)
	// A redraw may replace what is under the pointer while the button is down.
	p.run(`document.querySelector("#branches").addEventListener("mousedown", (e) => e.currentTarget.replaceChildren(), { once: true })`)
	p.click(frame, 0.8, 0.5)
	p.expect(`Math.abs(number("mu") - 0.5) < 0.02 && count(".crossing") == 3 && says("#pointed", "unstable equilibrium") &&
		Math.abs(box("#picked").x + box("#picked").width/2 - box("#marks .unstable").x - box("#marks .unstable").width/2) < 1`)

	// At mu = -0.75 the unstable cycle has r^2 = 1/2, and at mu = 1 the stable one has r^2 = 1 + sqrt(2).
	p.click(frame, 0.3, 0.5-0.7071/1.5538/2.4)
	p.expect(`says("#pointed", "unstable cycle, period 6.283") && Math.abs(number("mu") + 0.75) < 0.1 && location.hash.includes("/6.283")`)
	p.expect(`Math.abs(box("#runs g:last-child .run").width - box("#orbits .unstable-cycle").width) < 3`)
	p.leave(chromedp.Reload())
	p.expect(ready + `count(".crossing") == 5 && count("#runs g") == 2`)
}

func turning(p *tab) {
	p.expect(`count("#fates .key") == 2 && says("#fates", "cycle of period") && says("#fates", "rest at (0.52, 0)") &&
		box("#runs .run").right < box("#axes .border").right + 2 && longest("#runs .run") < 10 && longest("#orbits .stable-cycle") < 200`)
	p.press("#zoom-out")
	p.press("#zoom-out")
	p.expect(`count("#marks .stable") == 3 && count("#fates .key") == 2`)
}

func resetting(p *tab) {
	p.expect(`longest("#runs .run") < 10 && longest("#runs .jump") > 100 && says("#cycles", "stable, period") && !count("#marks .stable") &&
		says("#resets", "threshold") && Math.abs(box("#lines .threshold").x - box("#runs .run").right) < 3`)
}

func driving(p *tab) {
	p.expect(`!count("[name=t]") && count("#marks .mark") == 3`)
	p.set("A", "0.2")
	p.expect(`one("[type=range][name=t]").max == 2*Math.PI && !count("#marks .mark") && says("#fates", "1:1 cycle") && count("#fates .key") == 2 &&
		one("#orbits .dots").checkVisibility()`)
	p.press("#hold")
	p.expect(`count("#marks .mark") == 3 && says("#caveats", "runs too: at t = 0")`)
	p.press("#hold")
	p.expect(`!count("#marks .mark")`)
}

func delaying(p *tab) {
	p.expect(`says("#caveats", "history") && count("#marks .mark") == 1 && !count("#marks .stable") && says("#fates", "cycle of period")`)
	p.set("lag", "1")
	p.expect(`count("#marks .stable") == 1 && says("#fates", "rest at (0, 0), 100%")`)
	p.click(area, 0.2, 0.2, chromedp.ButtonModifiers(chromedp.ModifierShift))
	p.expect(`says("#outcome", "cannot run backward")`)
}
