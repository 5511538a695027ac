//go:build unix

package conformance

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"landfall/internal/agenttest"
	"landfall/internal/buildinfo"
)

// TestMain lets this binary be the programs that the suite needs.
func TestMain(m *testing.M) {
	switch role := os.Args[min(1, len(os.Args)-1)]; role {
	case "replay":
		readScene(os.Args[2]).replay(os.Args[3:])
	case "record":
		readScene(os.Args[2]).record(os.Args[3], os.Args[4:])
	case "worker":
		beWorker(os.Args[2])
	default:
		m.Run()
	}
}

// as is a command line that runs this binary in a role. The race detector would wait a second at each exit.
func as(t *testing.T, role, arg string) string {
	t.Helper()
	self, err := os.Executable()
	must(t, err)
	return fmt.Sprintf("GORACE=atexit_sleep_ms=0 exec '%s' %s '%s'", self, role, arg)
}

// scene tells a stand-in what to play. A recording has a part for each start of the program, in lines that begin with
// $ for its arguments, > for its input, < for its output, ! for an interrupt and = for its exit code.
type scene struct {
	Recording string
	// Heard is the file that gets the stand-in's input.
	Heard string
	// Command is run in the agent's stead.
	Command string
	Endless bool
	// Names pairs each value that differs between runs with its name in a recording.
	Names []string
}

func (p *play) writeScene(t *testing.T, path, name string, script agenttest.Script, names ...string) scene {
	t.Helper()
	recording, err := filepath.Abs(filepath.Join("testdata", p.program, name+".txt"))
	must(t, err)
	s := scene{Recording: recording, Heard: path + ".heard", Command: script.Command, Endless: name == "stop", Names: append([]string{
		p.spec.Dir, "{work}", filepath.Dir(p.spec.ResultFile), "{results}", fmt.Sprint(p.resetsAt.Unix()), "{resets}",
		`"landfall","version":"` + buildinfo.Version(), `"landfall","version":"{version}`,
	}, names...)}
	data, err := json.Marshal(s)
	must(t, err)
	write(t, path, string(data))
	return s
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func readScene(path string) (s scene) {
	data, err := os.ReadFile(path)
	check(err)
	check(json.Unmarshal(data, &s))
	return s
}

func (s scene) replay(args []string) {
	interrupted := make(chan os.Signal, 1)
	signal.Notify(interrupted, os.Interrupt)
	data, err := os.ReadFile(s.Recording)
	check(err)
	slices.Reverse(s.Names)
	_, part, found := strings.Cut(strings.NewReplacer(s.Names...).Replace(string(data)), "$ "+strings.Join(args, " ")+"\n")
	if !found {
		log.Fatalf("the program was not recorded with %q", args)
	}
	command := exec.Command("sh", "-c", s.Command)
	check(command.Start())
	if !s.Endless {
		check(command.Wait())
	}
	heard, err := os.Create(s.Heard)
	check(err)
	input := bufio.NewScanner(io.TeeReader(os.Stdin, heard))
	for line := range strings.SplitSeq(part, "\n") {
		switch mark, text, _ := strings.Cut(line, " "); mark {
		case "<":
			fmt.Println(text)
		case ">":
			if !input.Scan() || input.Text() != text {
				log.Fatalf("got %s\nwhere the recording has %s", input.Text(), text)
			}
		case "!":
			<-interrupted
		case "=":
			code, err := strconv.Atoi(text)
			check(err)
			os.Exit(code)
		}
	}
}

func (s scene) record(program string, args []string) {
	file, err := os.OpenFile(s.Recording, os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600)
	check(err)
	var mu sync.Mutex
	note := func(mark, text string) {
		mu.Lock()
		defer mu.Unlock()
		_, err := fmt.Fprintln(file, mark, strings.NewReplacer(s.Names...).Replace(text))
		check(err)
	}
	pass := func(mark string, from io.Reader, to io.Writer) {
		lines := bufio.NewScanner(from)
		lines.Buffer(nil, 1<<20)
		for lines.Scan() {
			if !strings.Contains(lines.Text(), "available_commands_update") { // pages of the program's help
				note(mark, lines.Text())
			}
			_, _ = fmt.Fprintln(to, lines.Text())
		}
	}
	interrupted := make(chan os.Signal, 1)
	signal.Notify(interrupted, os.Interrupt)
	go func() {
		<-interrupted
		note("!", "interrupt")
	}()
	note("$", strings.Join(args, " "))
	cmd := exec.Command(program, args...)
	input, err := cmd.StdinPipe()
	check(err)
	output, err := cmd.StdoutPipe()
	check(err)
	check(cmd.Start())
	go func() {
		pass(">", os.Stdin, input)
		_ = input.Close()
	}()
	pass("<", output, os.Stdout)
	_ = cmd.Wait()
	code := max(0, cmd.ProcessState.ExitCode())
	note("=", strconv.Itoa(code))
	os.Exit(code)
}

func TestTurnsAsRecorded(t *testing.T) {
	t.Parallel()
	for _, s := range subjects() {
		t.Run(s.program, func(t *testing.T) {
			t.Parallel()
			p, path := newPlay(t, s), filepath.Join(t.TempDir(), "scene.json")
			p.spec.Run = as(t, "replay", path) + s.args
			var now scene
			p.stage = func(t *testing.T, name string, script agenttest.Script) { now = p.writeScene(t, path, name, script) }
			p.heard = func() string {
				heard, _ := os.ReadFile(now.Heard) // if there is none, nothing is found in it
				return string(heard)
			}
			write(t, filepath.Join(p.spec.Dir, "CLAUDE.md"), "Be brief.")
			p.run(t)
		})
	}
}
