package model

import (
	"regexp"
	"slices"
	"strings"

	"github.com/dynsim/dynsim/expr"
)

// A heading is the left side of an equation.
type heading struct {
	name       string
	isState    bool
	parameters []string // nil unless it is a function
}

var (
	rateHeading     = regexp.MustCompile(`^(?:d\s*(\S+?)\s*/\s*dt|(\S+?)\s*['′’])$`)
	functionHeading = regexp.MustCompile(`^(\S+?)\s*\((.*)\)$`)
)

func parseHeading(d Def) heading {
	text := strings.TrimSpace(d.Name)
	h := heading{name: text}
	if match := rateHeading.FindStringSubmatch(text); match != nil {
		h = heading{name: match[1] + match[2], isState: true}
	} else if match := functionHeading.FindStringSubmatch(text); match != nil {
		h = heading{name: match[1], parameters: []string{}}
		for parameter := range strings.SplitSeq(match[2], ",") {
			if parameter = strings.TrimSpace(parameter); parameter == "" && match[2] == "" {
				break
			}
			if !expr.IsName(parameter) || slices.Contains(h.parameters, parameter) {
				failAt(d.Pos, "the arguments of the function %.60q must be different names; an initial value goes under initial", text)
			}
			h.parameters = append(h.parameters, parameter)
		}
	}
	if !expr.IsName(h.name) {
		failAt(d.Pos, "cannot read %.60q as the left side of an equation; %s", text, headingRemedy(text))
	}
	return h
}

var higherOrder = regexp.MustCompile(`''|["″]|dt\^?[2²]`)

func headingRemedy(text string) string {
	switch {
	case higherOrder.MatchString(text):
		return "write a second derivative as two equations, such as dx/dt: v and dv/dt: -x"
	case strings.Contains(text, "["):
		return "write one equation for the whole array, such as dv/dt: -v + W @ v"
	case strings.ContainsAny(text, "* "):
		return "leave dv/dt alone on the left, and divide the right side by any factor"
	}
	return "write dv/dt or v' for a rate, f(u) for a function, or a name"
}
