package inbox

import (
	"context"
	"database/sql"

	"github.com/riverqueue/river/riverdriver"
)

// bell tells this process's River that a job has been committed. River's own listener on SQLite polls
// every 50 ms, which is longer than closing an issue takes. Other replicas find the job when they poll.
type bell chan string

func (b bell) ring(queue string) {
	select {
	case b <- queue:
	default: // it is ringing already
	}
}

func (b bell) WaitForNotification(ctx context.Context) (*riverdriver.Notification, error) {
	select {
	case queue := <-b:
		return &riverdriver.Notification{Topic: "river_insert", Payload: `{"queue":"` + queue + `"}`}, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (bell) Close(context.Context) error            { return nil }
func (bell) Connect(context.Context) error          { return nil }
func (bell) Listen(context.Context, string) error   { return nil }
func (bell) Ping(context.Context) error             { return nil }
func (bell) Schema() string                         { return "" }
func (bell) SetAfterConnectExec(string)             {}
func (bell) Unlisten(context.Context, string) error { return nil }

// bellDriver is a River driver that listens to a bell, and sends no notifications of its own.
type bellDriver struct {
	riverdriver.Driver[*sql.Tx]
	bell bell
}

func (d bellDriver) GetListener(*riverdriver.GetListenenerParams) riverdriver.Listener { return d.bell }
func (bellDriver) SupportsListener() bool                                              { return true }
func (bellDriver) SupportsListenNotify() bool                                          { return false }
