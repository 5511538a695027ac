package forge

import "context"

// Writers tells who may write. No forge tells every token all of it, so there are three answers: yes, no and unknown.
type Writers interface {
	Roster(ctx context.Context) (Roster, error)
	// ConfirmsWriter asks about one user whom the Roster leaves open. It is false where the forge will not say.
	ConfirmsWriter(ctx context.Context, login string) (bool, error)
}

// Roster is what the lists that a token may read say of the writers.
type Roster struct {
	// Writers are certain.
	Writers []string
	// Unplaced may be writers or readers: the list that names them holds both.
	Unplaced []string
	// Mixed says that the forge lists readers and writers together here, so that tokens differ in whom they can place.
	Mixed bool
	// Partial says that a writer may be on neither list.
	Partial bool
}
