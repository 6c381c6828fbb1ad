package xpp

import "cmp"

func isDelay(n *node) bool {
	return n.kind == callNode && (n.key() == "delay" || n.key() == "del_shft")
}

// hasDelays reports whether the file reads the past. XPP keeps none unless the option delay gives its length.
func (f *file) hasDelays() (found bool) {
	f.walkFormulas(func(n *node, _ []string) { found = found || isDelay(n) })
	return found && f.number("delay", 0) > 0
}

// printDelay prints delay(x, tau), or del_shft(x, shift, tau).
func (f *file) printDelay(n *node, in scope) phrase {
	delayed := n.args[0]
	if len(n.args) == 3 {
		delayed = &node{kind: callNode, text: "shift", pos: n.pos, args: n.args[:2]}
	}
	if !f.delayed {
		f.warnOnce(n.pos, "as in XPP, every delay is 0 without the option delay; add a line such as @ delay=10")
		return f.print(delayed, in)
	}
	return call("delay", []phrase{f.print(delayed, in), f.print(n.args[len(n.args)-1], in)})
}

// addHistory gives a state XPP's past: the formula of its line x(0)=..., or else 0, whatever its initial value is.
func (f *file) addHistory(s *symbol) {
	past := f.print(cmp.Or(s.past, &node{text: "0"}), scope{owner: s})
	f.spec.History = append(f.spec.History, def(s.name, past.text, s.pos))
}
