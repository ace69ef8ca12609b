package kettle

import (
	"cmp"
	"fmt"
	"path/filepath"
	"strings"

	"gooseneck/internal/base/files"
	"gooseneck/internal/base/vars"
	"gooseneck/internal/db"
)

// jndiPrefix starts the URL of a connection that is a source in Kettle's jdbc.properties.
const jndiPrefix = "jndi:"

// ResolveJNDI fills in the URL, the user and the password of a connection that names such a source, and leaves any other
// as it is. It is for engine.Services.ResolveConnection.
func ResolveJNDI(config *db.Config, scope *vars.Scope) error {
	source, isJNDI := strings.CutPrefix(config.URL, jndiPrefix)
	if !isJNDI {
		return nil
	}
	root, _ := scope.Get("KETTLE_JNDI_ROOT")
	folder, err := files.LocalPath(scope.ExpandMessage(cmp.Or(root.Value, "simple-jndi")))
	if err != nil {
		return err
	}
	path := filepath.Join(folder, "jdbc.properties")
	sources := vars.NewScope()
	if err := sources.LoadProperties(path); err != nil {
		return fmt.Errorf("the JNDI source %s: %w; set KETTLE_JNDI_ROOT to that file's folder", source, err)
	}
	get := func(key string) string {
		v, _ := sources.Get(source + "/" + key)
		return scope.ExpandMessage(strings.TrimSpace(v.Value))
	}
	config.URL, config.User, config.Password = get("url"), get("user"), scope.Reveal(get("password"))
	if config.URL == "" {
		return fmt.Errorf("%s has no key %s/url", path, source)
	}
	return nil
}
