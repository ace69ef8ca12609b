package sink

import "gooseneck/internal/load/kettle"

// MapName maps the parts of a file's name that Kettle's writers have in common.
func MapName(m *kettle.Map) {
	m.TextOr("extension", "file/extention", "")
	stamp := m.Get("file/date_time_format")
	if !m.On("file/SpecifyFormat") || stamp == "" {
		stamp = ""
		if m.On("file/add_date") {
			stamp = "_yyyyMMdd"
		}
		if m.On("file/add_time") {
			stamp += "_HHmmss"
		}
	}
	if stamp != "" {
		m.SetNode("date_in_name", m.LiteralNode(stamp))
	}
	m.Flag("copy_in_name", "file/split")
	m.Cosmetic("file/add_date", "file/add_time")
}
