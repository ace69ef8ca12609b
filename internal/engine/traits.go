package engine

// Traits are facts about a step or an entry that depend on its settings. Facts that hold for its whole type are in its Spec.
type Traits struct {
	// SafeToRepeat says that although it writes, running it again after a failure does no harm.
	SafeToRepeat bool

	// ActsWithoutRows says that a step may act before any row has reached it.
	ActsWithoutRows bool
	// Erases says that a step removes data for good. The errors of the pipeline's other steps then leave out the values of
	// rows, so that no copy stays in a log.
	Erases bool
	// WaitsFor names the steps that a step waits for with Port.Await, although no hop joins it to them.
	WaitsFor []string
	// Shares, if not nil, is a comparable key for something that other steps may draw from too, such as a counter. Steps
	// with the same key run one after the other, so that timing does not decide who gets what. Their Spec needs OneCopy.
	Shares any

	// RestartsJob says that an entry has its job start over whenever the job has ended.
	RestartsJob bool
	// Defines names the variables that an entry sets, which later entries may then use.
	Defines []string
}

// Describer is a step or an entry that has Traits.
type Describer interface {
	// Traits is called when the settings have been decoded, before Bind.
	Traits(env *Env) Traits
}

func traitsOf(stepOrEntry any, env *Env) Traits {
	if describer, ok := stepOrEntry.(Describer); ok {
		return describer.Traits(env)
	}
	return Traits{}
}
