// Package kettle reads Pentaho Kettle's .ktr and .kjb files into the model.
//
// Each step says, beside its own code, how its XML maps onto its settings. The result is the tree that the same step
// would have in YAML, so the engine never knows the format, and converting a file is writing that tree out. Dummy has
// no settings:
//
//	kettle.RegisterStep("Dummy", "dummy", func(*kettle.Map) {})
//
// A longer mapping names the setting first, and then the path of the tag, whose case does not matter:
//
//	kettle.RegisterStep("Example", "example", func(m *kettle.Map) {
//		m.Connection("connection")          // also sets pool, under unique_connections
//		m.Identifier("table", "lookup/table")
//		m.Text("file", "filename")          // variables are substituted; an empty tag sets nothing
//		m.Literal("status_field", "status") // Kettle substitutes none here
//		m.Flag("header", "header")          // off when absent; see FlagOr and NotFlag
//		m.Int("limit", "limit", 0)
//		m.Enum("line_end", "format", map[string]string{"": "crlf", "DOS": "crlf", "UNIX": "lf"})
//		m.Step("if_true", "send_true_to")
//		m.List("fields", "fields/field", func(f *kettle.Map) {
//			f.Field() // name, type, format, decimal, group, currency, length, precision, trim_type
//			f.Literal("null_if", "nullif")
//		})
//		if m.On("rownum") { // Get, On and Has read a tag without setting anything
//			m.Literal("row_field", "rownum_field")
//		}
//		m.Cosmetic("buffer_size", "rownum_field", "fields/field/width")
//	})
//
// No setting is ignored unnoticed. When a mapping returns, each tag that it has neither read nor passed to Cosmetic
// becomes a fault of that step, if the tag is switched on: its text is not empty, N, false, none, 0, -1 or the like.
// Refuse does the same for a value that is not supported. A fault stops the file only if the step is to run.
//
// A mapping need not leave defaults out: convert does that.
package kettle
