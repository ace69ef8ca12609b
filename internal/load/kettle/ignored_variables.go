package kettle

import (
	"slices"
	"strings"
)

// ignoredVariables holds, for each type of step, the variables that change its result in Kettle and that have no effect here.
var ignoredVariables = map[string][]string{
	"Calculator": {
		"KETTLE_BIGDECIMAL_DIVISION_PRECISION", "KETTLE_BIGDECIMAL_DIVISION_ROUNDING_MODE",
		"KETTLE_COMPATIBILITY_CALCULATION_TIMEZONE_DECOMPOSITION",
	},
	"DBLookup":       {"KETTLE_COMPATIBILITY_DB_LOOKUP_USE_FIELDS_RETURN_TYPE_CHOSEN_IN_UI"},
	"FieldSplitter":  {"KETTLE_SPLIT_FIELDS_REMOVE_ENCLOSURE"},
	"getXMLData":     {"KETTLE_XML_MISSING_TAG_YIELDS_NULL_VALUE"},
	"SelectValues":   {"KETTLE_COMPATIBILITY_SELECT_VALUES_TYPE_CHANGE_USES_TYPE_DEFAULTS"},
	"TextFileInput":  {"KETTLE_COMPATIBILITY_TEXT_FILE_INPUT_USE_LENIENT_ENCLOSURE_HANDLING"},
	"TextFileOutput": {"KETTLE_COMPATIBILITY_TEXT_FILE_OUTPUT_APPEND_NO_HEADER"},
	"XMLOutput":      {"KETTLE_COMPATIBILITY_XML_OUTPUT_NULL_VALUES"},
}

// reportIgnoredVariables notes those that are set. Spoon writes all of them to kettle.properties, with values that mean off.
func (m *Map) reportIgnoredVariables() {
	for _, name := range ignoredVariables[m.kettleType] {
		given := m.file.scope.ExpandMessage("${" + name + ":-N}")
		if !slices.Contains([]string{"", "n", "false"}, strings.ToLower(given)) {
			m.Differs(name + " is set, but has no effect, so the step may give another result than in Kettle")
		}
	}
}
