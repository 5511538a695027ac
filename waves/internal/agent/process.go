package agent

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"sync"
	"syscall"
	"time"

	"landfall/waves/internal/procgroup"
)

const (
	// grace is how long an interrupted agent may tidy up.
	grace = 3 * time.Second
	// linger is how long output is awaited from what an agent left running.
	linger = 200 * time.Millisecond
	// drain is how long a killed group's last output is read.
	drain     = 2 * time.Second
	chunkSize = 64 << 10
)

// Process is an agent's program, running in a group of its own.
type Process struct {
	// Input is its standard input.
	Input io.WriteCloser

	watch   *Watch
	program Program
	cmd     *exec.Cmd
	group   *procgroup.Group
	outputs []*os.File
	// exited is closed when the program has ended, and read when all its output has been handled.
	exited, read chan struct{}

	mu   sync.Mutex
	tail tail
}

// Start starts the program, and the caller must Wait for it. events gets each line of the standard output
// that may be a JSON object, and must not keep it. If it is nil, the output is prose, and its lines are the progress.
func (w *Watch) Start(program Program, args []string, events func(line []byte)) (*Process, error) {
	p := &Process{watch: w, program: program, cmd: program.command(w.spec, args)}
	var err error
	p.group, err = procgroup.New(p.cmd, procgroup.Descendants)
	if err != nil {
		return nil, err
	}
	err = p.start()
	if err != nil {
		p.release()
		return nil, err
	}
	w.Report(Event{Group: p.group.ID()})

	p.exited, p.read = make(chan struct{}), make(chan struct{})
	var readers sync.WaitGroup
	prose := func(chunk []byte) { p.keep(chunk, events == nil) }
	readers.Go(func() { p.follow(p.outputs[1], prose) })
	readers.Go(func() {
		if events == nil {
			p.follow(p.outputs[0], prose)
			return
		}
		lines := eventLines{handle: events}
		p.follow(p.outputs[0], lines.add)
		lines.endLine()
	})
	go func() {
		readers.Wait()
		close(p.read)
	}()
	go func() {
		_ = p.cmd.Wait() // Exit reads the state
		close(p.exited)
	}()
	return p, nil
}

// start makes its own pipes, since those of os/exec are closed at the exit, with output still in them.
func (p *Process) start() error {
	for _, stream := range []*io.Writer{&p.cmd.Stdout, &p.cmd.Stderr} {
		ours, theirs, err := os.Pipe()
		if err != nil {
			return err
		}
		defer func() { _ = theirs.Close() }()
		*stream, p.outputs = theirs, append(p.outputs, ours)
	}
	var err error
	p.Input, err = p.cmd.StdinPipe()
	if err != nil {
		return err
	}
	return p.cmd.Start()
}

func (p *Process) release() {
	p.group.End()
	p.closeOutputs()
}

func (p *Process) closeOutputs() {
	for _, output := range p.outputs {
		_ = output.Close()
	}
}

// follow reads a stream to its end in one buffer, so memory does not grow with it.
func (p *Process) follow(stream io.Reader, handle func(chunk []byte)) {
	buffer, held := make([]byte, chunkSize), 0
	for {
		n, err := stream.Read(buffer[held:])
		held += n
		whole := wholeLines(buffer[:held])
		if err != nil || whole == 0 && held == len(buffer) {
			whole = held
		}
		if n > 0 {
			p.watch.Report(Event{})
		}
		if whole > 0 {
			p.watch.log(buffer[:whole])
			handle(buffer[:whole])
		}
		held = copy(buffer, buffer[whole:held])
		if err != nil {
			return
		}
	}
}

// wholeLines is the length of data up to its last line end. The search forwards is many times faster over a line with no end.
func wholeLines(data []byte) int {
	if bytes.IndexByte(data, '\n') < 0 {
		return 0
	}
	return bytes.LastIndexByte(data, '\n') + 1
}

// keep notes a chunk of prose. Its last line stands for all of it, so that a flood costs little.
func (p *Process) keep(chunk []byte, progress bool) {
	if progress && chunk[len(chunk)-1] == '\n' {
		text := bytes.TrimSpace(chunk)
		p.watch.Report(Event{Progress: lastLine(string(text[bytes.LastIndexByte(text, '\n')+1:]))})
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.tail.add(chunk)
}

// Feed gives the program text as its whole input. It need not read it.
func (p *Process) Feed(text string) {
	go func() {
		_, _ = io.WriteString(p.Input, text)
		_ = p.Input.Close()
	}()
}

// Wait waits for the program's exit, or interrupts it when ctx ends. Then it kills all that is left.
func (p *Process) Wait(ctx context.Context) Exit {
	select {
	case <-p.exited:
		closedWithin(p.read, linger)
	case <-ctx.Done():
		_ = p.group.Signal(syscall.SIGINT)
		// A shell may exit at once, while its child, which holds the output, still tidies up.
		deadline := time.Now().Add(grace)
		closedWithin(p.read, grace)
		closedWithin(p.exited, time.Until(deadline))
	}
	p.group.End()
	_ = p.cmd.Process.Kill() // in case it left the group
	<-p.exited
	closedWithin(p.read, drain)
	p.closeOutputs()
	<-p.read
	return Exit{Code: procgroup.ExitCode(p.cmd.ProcessState), Output: p.tail.String(), mend: p.program.mend(p.watch.spec)}
}

func closedWithin(done <-chan struct{}, limit time.Duration) {
	select {
	case <-done:
	case <-time.After(limit):
	}
}

// Exit is how a program ended.
type Exit struct {
	Code int
	// Output is the end of what it printed, other than events.
	Output string
	mend   string
}

// Missing reads the shell's codes for a program that it cannot find or run.
func (e Exit) Missing() bool { return e.Code == 126 || e.Code == 127 }

// Failure is the outcome of a program that ended without doing its turn.
func (e Exit) Failure() Outcome {
	said := lastLine(e.Output)
	if said != "" {
		said = " (" + said + ")"
	}
	if e.Missing() {
		return Outcome{Ending: OutOfService, Reason: "the agent's program is missing, or may not be run" + said + ": " + e.mend}
	}
	return Outcome{Ending: Failed, Reason: fmt.Sprintf("the agent exited with code %d%s", e.Code, said), Text: e.Output}
}

// NotStarted is the outcome of an error from Start.
func NotStarted(err error) Outcome {
	if errors.Is(err, exec.ErrNotFound) {
		return Outcome{Ending: OutOfService, Reason: "an agent is started through sh, which is missing: put it on the worker's PATH"}
	}
	return Outcome{Ending: Failed, Reason: "start the agent: " + Line(err.Error())}
}
