package main

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// recipes is the folder that scripts know as $RECIPES.
const recipes = "../../deploy/examples/recipes"

func TestTheRecipesPageShowsTheFilesThatAreTested(t *testing.T) {
	t.Parallel()
	read := func(path string) string {
		data, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		return string(data)
	}
	page, script := read("../../docs/tasks/recipes.md"), read("../../testdata/scripts/recipes.txtar")
	files, err := filepath.Glob(recipes + "/*.yaml")
	if err != nil || len(files) == 0 {
		t.Fatalf("no recipes: %v", err)
	}
	var all strings.Builder
	for _, file := range files {
		all.WriteString(read(file))
		name := filepath.Base(file)
		if !strings.Contains(page, "["+name+"]") || !strings.Contains(script, "$RECIPES/"+name) {
			t.Errorf("%s must be on the page and in recipes.txtar", name)
		}
	}
	for _, block := range regexp.MustCompile("(?s)```yaml\n(.*?)```").FindAllStringSubmatch(page, -1) {
		if !strings.Contains(all.String(), block[1]) {
			t.Errorf("no recipe has this part of the page:\n%s", block[1])
		}
	}
}
