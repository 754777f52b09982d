package ssis

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
)

// unknownText stands for a part of a value that only a run could tell. XML cannot hold it.
const unknownText = "\x00"

// These bound the work on variables that are made of one another.
const (
	maxValueSize      = 8 << 10
	maxVariablesDepth = 64
)

// evaluation is the value of an expression.
type evaluation struct {
	text string
	// parameters names the package's parameters that it uses. parameterized is true if it uses any, or a project's.
	parameters    []string
	parameterized bool
	// lacksValue is true if it uses a parameter whose value is not in the files.
	lacksValue bool
}

var (
	// operand matches a string, @[Name] or @Name, with the + that may follow.
	operand   = regexp.MustCompile(`^\s*(?:"((?:[^"\\]|\\.)*)"|@\[([^\]]+)\]|@([\pL\pN_]+))\s*(?:\+|$)`)
	unescaper = strings.NewReplacer(`\\`, `\`, `\"`, `"`)
)

// evaluate works out an expression that joins strings, variables and parameters. Any other is unknown.
func (r *reader) evaluate(expression string, depth int) evaluation {
	var sum evaluation
	for expression != "" {
		match := operand.FindStringSubmatch(expression)
		if match == nil || len(sum.text) > maxValueSize || depth > maxVariablesDepth {
			return evaluation{text: unknownText}
		}
		expression = expression[len(match[0]):]

		part := evaluation{text: unescaper.Replace(match[1])}
		if name := cmp.Or(match[2], match[3]); name != "" {
			part = r.evaluateName(name, depth)
		}

		sum.text += part.text
		sum.parameterized = sum.parameterized || part.parameterized
		sum.lacksValue = sum.lacksValue || part.lacksValue
		for _, name := range part.parameters {
			if !slices.Contains(sum.parameters, name) {
				sum.parameters = append(sum.parameters, name)
			}
		}
	}

	// A password that is kept secret does not change where a connection string leads.
	if sum.lacksValue {
		sum.text = secretPassword.ReplaceAllString(sum.text, "")
		sum.lacksValue = strings.Contains(sum.text, absentText)
	}
	return sum
}

// absentText stands for the value of a parameter that is not in the files. XML cannot hold it.
const absentText = "\x01"

var secretPassword = regexp.MustCompile(`(?i)\b(password|pwd)\s*=\s*` + absentText)

func (r *reader) evaluateName(name string, depth int) evaluation {
	if short, ofProject := strings.CutPrefix(name, "$Project::"); ofProject {
		return parameterValue(r.project.parameters[short], "Value")
	}
	if short, ofPackage := strings.CutPrefix(name, "$Package::"); ofPackage {
		value := parameterValue(r.parameters[short], "ParameterValue")
		value.parameters = []string{short}
		return value
	}

	variable := r.findVariable(r.root, name)
	switch {
	case variable == nil || r.assigned[variable] || variable.hasExpression("Value"):
		return evaluation{text: unknownText}
	case !variable.is("EvaluateAsExpression"):
		return evaluation{text: variable.values["VariableValue"]}
	}

	if _, done := r.evaluated[variable]; !done {
		// The placeholder ends the recursion of a variable that is made of itself.
		r.evaluated[variable] = evaluation{text: unknownText}
		r.evaluated[variable] = r.evaluate(variable.values["Expression"], depth+1)
	}
	return r.evaluated[variable]
}

func parameterValue(parameter *node, key string) evaluation {
	if parameter == nil || parameter.is("Sensitive") || parameter.values[key] == "" {
		return evaluation{text: absentText, parameterized: true, lacksValue: true}
	}
	return evaluation{text: parameter.values[key], parameterized: true}
}
