package files

// System gives access to files by name. The zero value may read and write.
type System struct {
	readOnly bool
}

// ReadOnly returns a System that reads the same files and changes none. A preview gets one.
func (s System) ReadOnly() System {
	s.readOnly = true
	return s
}

// IsReadOnly reports whether s came from ReadOnly.
func (s System) IsReadOnly() bool { return s.readOnly }

// CheckName returns an error if name is a URL whose scheme no file system serves. It looks at no file.
func CheckName(name string) error {
	if name == "" {
		return nil
	}
	_, err := Path(name)
	return err
}
