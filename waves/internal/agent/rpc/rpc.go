// Package rpc talks JSON-RPC, one message a line, to an agent's program.
package rpc

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"log"
	"time"

	"github.com/sourcegraph/jsonrpc2"

	"landfall/waves/internal/agent"
)

// patience is how long the program gets to end by the protocol, before it gets a signal.
const patience = 2 * time.Second

// Error is the program's refusal of a call.
type Error = jsonrpc2.Error

// Client is an adapter's side of one turn.
type Client interface {
	// Converse makes the turn's calls. When ctx ends it asks the program to stop. An error is a call that failed.
	Converse(ctx context.Context, conn Conn) (agent.Outcome, error)
	// Handle gets the program's notifications and requests in their order. A request with a nil reply is refused.
	Handle(method string, params []byte) (reply any)
}

// Conn is the connection. Its calls end with the program, not with a context, so that a stopped turn's last figures arrive.
type Conn struct{ conn *jsonrpc2.Conn }

// Call makes a call and reads its reply into result, if that is not nil.
func (c Conn) Call(method string, params, result any) error {
	return c.conn.Call(context.Background(), method, params, result)
}

// Notify sends a notification. If that fails, so does the next call.
func (c Conn) Notify(method string, params any) {
	_ = c.conn.Notify(context.Background(), method, params)
}

// Closed is closed once the program has ended and all its messages have been handled.
func (c Conn) Closed() <-chan struct{} { return c.conn.DisconnectNotify() }

// Talk starts the program, lets the client converse with it, and ends it.
func Talk(ctx context.Context, watch *agent.Watch, program agent.Program, args []string, client Client) agent.Outcome {
	lines := make(chan []byte)
	process, err := watch.Start(program, args, func(line []byte) { lines <- bytes.Clone(line) })
	if err != nil {
		return agent.NotStarted(err)
	}
	quiet := jsonrpc2.SetLogger(log.New(io.Discard, "", 0))
	conn := Conn{jsonrpc2.NewConn(context.Background(), stream{lines, process.Input}, handler{client}, quiet)}

	overdue, signal := context.WithCancel(context.WithoutCancel(ctx))
	defer signal()
	endSoon := func() { time.AfterFunc(patience, signal) }
	defer context.AfterFunc(ctx, endSoon)()
	var exit agent.Exit
	go func() {
		exit = process.Wait(overdue)
		close(lines)
	}()

	out, err := client.Converse(ctx, conn)
	_ = process.Input.Close()
	endSoon()
	<-conn.Closed()
	if err == nil {
		return out
	}
	if refusal, ok := errors.AsType[*Error](err); ok {
		return agent.Ended(agent.Failed, "the agent refused a request", refusal.Message)
	}
	if _, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return agent.Ended(agent.Failed, "the agent's reply cannot be read", err.Error())
	}
	return exit.Failure()
}

type handler struct{ client Client }

func (h handler) Handle(ctx context.Context, conn *jsonrpc2.Conn, request *jsonrpc2.Request) {
	var params []byte
	if request.Params != nil {
		params = *request.Params
	}
	reply := h.client.Handle(request.Method, params)
	switch { // a reply fails only if the program has ended
	case request.Notif:
	case reply == nil:
		_ = conn.ReplyWithError(ctx, request.ID, &Error{Code: jsonrpc2.CodeMethodNotFound, Message: "nobody is there to answer"})
	default:
		_ = conn.Reply(ctx, request.ID, reply)
	}
}

// stream skips what is no message, where the library's own streams would hang up.
type stream struct {
	lines <-chan []byte
	input io.WriteCloser
}

func (s stream) WriteObject(message any) error { return json.NewEncoder(s.input).Encode(message) }

func (s stream) ReadObject(message any) error {
	for line := range s.lines {
		// A failed read may leave half a message behind, so the line's shape is checked first.
		if isMessage(line) && json.Unmarshal(line, message) == nil {
			return nil
		}
	}
	return io.EOF
}

func isMessage(line []byte) bool {
	var head struct {
		ID     *jsonrpc2.ID
		Method string
		Error  *Error
	}
	return json.Unmarshal(line, &head) == nil && (head.ID != nil || head.Method != "")
}

func (s stream) Close() error { return s.input.Close() }
