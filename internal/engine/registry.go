package engine

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"reflect"
	"slices"
)

var (
	stepSpecs  = map[string]*Spec{}
	entrySpecs = map[string]*EntrySpec{}
)

// Register adds a type of step. Call it from init. It panics if the type has no name of its own.
// It does not call Spec.Check, which for all built-in types would slow every start. A test checks those.
func Register(spec Spec) {
	if err := checkNewType(spec.Type, stepSpecs[spec.Type] != nil, spec.New != nil); err != nil {
		panic(fmt.Sprintf("the step type %q cannot be registered: %v", spec.Type, err))
	}
	stepSpecs[spec.Type] = &spec
}

// RegisterEntry adds a type of entry, as Register does a type of step.
func RegisterEntry(spec EntrySpec) {
	if err := checkNewType(spec.Type, entrySpecs[spec.Type] != nil, spec.New != nil); err != nil {
		panic(fmt.Sprintf("the entry type %q cannot be registered: %v", spec.Type, err))
	}
	entrySpecs[spec.Type] = &spec
}

// Check returns why the step could not run as its author means it to, such as a method with the wrong signature.
func (s *Spec) Check() error {
	step := s.New()
	err := errors.Join(
		checkPointer(step),
		checkMethod[Mapper](step, "Map"),
		checkMethod[Runner](step, "Run"),
		checkMethod[Opener](step, "Open"),
		checkMethod[io.Closer](step, "Close"),
		checkMethod[Preparer](step, "Prepare"),
		checkMethod[Inspector](step, "Inspect"),
		checkMethod[Verifier](step, "Verify"),
		checkMethod[Describer](step, "Traits"),
		checkMethod[Caller](step, "Callee"),
		checkMethod[Standalone](step, "WorksWithoutInput"),
		checkMethod[Checker](step, "Check"),
	)
	_, isMapper := step.(Mapper)
	_, isRunner := step.(Runner)
	_, isPreparer := step.(Preparer)
	switch {
	case err != nil:
		return err
	case isMapper == isRunner:
		return errors.New("it needs either a method Map or a method Run, and not both")
	case isRunner && isPreparer:
		return errors.New("only a step with Map is prepared; do that work at the start of Run")
	case isMapper && s.Gate:
		return errors.New("a gate needs a method Run, since it reads all its rows before it gives any")
	}
	return nil
}

// Check is Spec.Check for an entry.
func (s *EntrySpec) Check() error {
	entry := s.New()
	return errors.Join(checkPointer(entry), checkMethod[Describer](entry, "Traits"), checkMethod[Caller](entry, "Callee"))
}

func checkNewType(name string, taken, hasNew bool) error {
	switch {
	case name == "":
		return errors.New("it needs a Type, which is its key in YAML")
	case taken:
		return errors.New("that type is registered already")
	case !hasNew:
		return errors.New("it needs a function New")
	}
	return nil
}

func checkPointer(settings any) error {
	if t := reflect.TypeOf(settings); t == nil || t.Kind() != reflect.Pointer || t.Elem().Kind() != reflect.Struct {
		return errors.New("its function New must return a pointer to a struct, which the settings are decoded into")
	}
	return nil
}

// checkMethod refuses a method that has the name of one in interface I but another signature. The engine would never call it.
func checkMethod[I any](value any, name string) error {
	if _, implements := value.(I); implements || value == nil {
		return nil
	}
	if !declaresMethod(reflect.TypeOf(value), name) {
		return nil
	}
	want, _ := reflect.TypeFor[I]().MethodByName(name)
	return fmt.Errorf("its method %s must have the signature %s", name, want.Type)
}

// declaresMethod reports whether a type has a method of its own, as opposed to one from a struct that it embeds.
func declaresMethod(t reflect.Type, name string) bool {
	if _, found := t.MethodByName(name); !found || t.Kind() != reflect.Pointer || t.Elem().Kind() != reflect.Struct {
		return found
	}
	for field := range t.Elem().Fields() {
		if _, promoted := reflect.PointerTo(field.Type).MethodByName(name); promoted && field.Anonymous {
			return false
		}
	}
	return true
}

// Lookup returns a registered type of step, or nil.
func Lookup(stepType string) *Spec { return stepSpecs[stepType] }

// LookupEntry returns a registered type of entry, or nil.
func LookupEntry(entryType string) *EntrySpec { return entrySpecs[entryType] }

// Types returns the registered types of step, sorted.
func Types() []string { return slices.Sorted(maps.Keys(stepSpecs)) }

// EntryTypes returns the registered types of entry, sorted.
func EntryTypes() []string { return slices.Sorted(maps.Keys(entrySpecs)) }

// NewSettings returns a new step of a type, or a new entry if isJob. It returns nil if there is no such type.
func NewSettings(typeName string, isJob bool) any {
	if spec := LookupEntry(typeName); isJob && spec != nil {
		return spec.New()
	}
	if spec := Lookup(typeName); !isJob && spec != nil {
		return spec.New()
	}
	return nil
}
