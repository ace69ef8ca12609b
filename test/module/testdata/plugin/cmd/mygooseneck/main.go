// Mygooseneck is the gooseneck command with the steps and the entry of package plugin.
package main

import (
	"os"

	_ "example.com/plugin" // its init registers them

	"gooseneck/command"
)

func main() { os.Exit(command.Main(os.Args)) }
