// Gooseneck runs data pipelines and jobs, and deletes rows by key with a plan, a receipt and undo.
package main

import (
	"os"

	"gooseneck/command"
)

func main() { os.Exit(command.Main(os.Args)) }
