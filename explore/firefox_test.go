package explore

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"image/png"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// firefoxSettings keep it off the network, and send downloads to a folder.
const firefoxSettings = `
user_pref("marionette.port", 0);
user_pref("browser.download.folderList", 2);
user_pref("browser.download.dir", %q);
user_pref("network.dns.disabled", true);
user_pref("network.captive-portal-service.enabled", false);
user_pref("network.connectivity-service.enabled", false);
user_pref("network.trr.mode", 5);
user_pref("app.update.enabled", false);
user_pref("app.normandy.enabled", false);
user_pref("extensions.update.enabled", false);
user_pref("extensions.systemAddon.update.enabled", false);
user_pref("media.gmp-manager.updateEnabled", false);
user_pref("browser.safebrowsing.malware.enabled", false);
user_pref("browser.safebrowsing.phishing.enabled", false);
user_pref("browser.safebrowsing.downloads.enabled", false);
user_pref("browser.region.update.enabled", false);
user_pref("browser.newtabpage.enabled", false);
user_pref("dom.push.connection.enabled", false);
user_pref("datareporting.healthreport.uploadEnabled", false);
user_pref("datareporting.policy.dataSubmissionEnabled", false);
user_pref("datareporting.usage.uploadEnabled", false);
user_pref("toolkit.telemetry.enabled", false);
user_pref("toolkit.telemetry.unified", false);
`

// A marionette speaks Firefox's own protocol for WebDriver, in which a message is its length, a colon and JSON.
type marionette struct {
	testing.TB
	io.Writer
	replies *bufio.Reader
}

type fields = map[string]any

func (m *marionette) receive() []byte {
	var length int
	must(fmt.Fscanf(m.replies, "%d:", &length))
	return must(io.ReadAll(io.LimitReader(m.replies, int64(length))))
}

func (m *marionette) call(command string, parameters fields) any {
	m.Helper()
	message := must(json.Marshal([]any{0, 1, "WebDriver:" + command, parameters}))
	must(fmt.Fprintf(m, "%d:%s", len(message), message))
	var reply [4]any // its type, its number, an error and a result
	if err := json.Unmarshal(m.receive(), &reply); err != nil || reply[2] != nil {
		m.Fatalf("%s %v: %v %v", command, parameters, err, reply[2])
	}
	return reply[3].(fields)["value"]
}

func (m *marionette) expect(expression string) {
	m.Helper()
	const poll = `setInterval(() => document.body.ariaBusy === "false" && (%s) && arguments[0](), 50)`
	m.call("ExecuteAsyncScript", fields{"script": helpers + fmt.Sprintf(poll, expression), "args": []any{}})
}

func (m *marionette) element(selector string) any {
	return m.call("FindElement", fields{"using": "css selector", "value": selector}).(fields)["element-6066-11e4-a52e-4f735466cecf"]
}

func (m *marionette) click(selector string) {
	m.call("ElementClick", fields{"id": m.element(selector)})
}

func TestInFirefox(t *testing.T) {
	path, err := exec.LookPath("firefox-esr")
	if err != nil {
		t.Skip("firefox-esr is not installed")
	}
	s, profile, downloads := serve(t, pitchfork), t.TempDir(), t.TempDir()
	save(t, filepath.Join(profile, "user.js"), fmt.Sprintf(firefoxSettings, downloads))
	firefox := exec.Command(path, "--headless", "--marionette", "--no-remote", "--profile", profile, "--window-size", "1280,720")
	firefox.Env = append(os.Environ(), "HOME="+profile)
	firefox.Stdout = new(bytes.Buffer) // so that Wait waits for its children too
	if err := firefox.Start(); err != nil {
		t.Fatal(err)
	}
	defer func() { _, _ = firefox.Process.Kill(), firefox.Wait() }()
	port := strings.TrimSpace(string(awaitFile(t, filepath.Join(profile, "MarionetteActivePort"))))
	connection := must(net.Dial("tcp", "127.0.0.1:"+port))
	defer connection.Close()
	m := &marionette{t, connection, bufio.NewReader(connection)}
	m.receive() // its greeting
	m.call("NewSession", fields{})

	m.call("Navigate", fields{"url": s.url + "/#vary=r"})
	m.expect(`count("#marks .mark") == 3 && says("#fates", "50%") && count("#charts figure") == 3 && count(".branch") >= 2`)
	m.click("#plane")
	m.call("ElementSendKeys", fields{"id": m.element("[type=number][name=k]"), "text": "2\uE007"}) // Enter
	m.expect(`count("#runs g") == 2 && /k=(12|21)/.test(one("#command").textContent) && location.hash.includes("set=k:")`)
	m.call("Refresh", fields{})
	m.expect(`count("#runs g") == 2 && number("k") > 10 && box("#fates").bottom < box("footer").top && box("#branches").height > 100`)
	m.click("#png")
	if _, err := png.Decode(bytes.NewReader(awaitFile(t, filepath.Join(downloads, "Pitchfork.png")))); err != nil {
		t.Error(err)
	}
}
