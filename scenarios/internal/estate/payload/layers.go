package payload

// Columns are those of a customer, which the source may add to.
type Columns map[string]string

// Raw is an order as it lands. Day is before Night if it is late.
type Raw struct {
	Night    int     `json:"night"`
	Day      int     `json:"day"`
	Order    int     `json:"order"`
	Customer string  `json:"customer"`
	Amount   string  `json:"amount"`
	Columns  Columns `json:"columns"`
}

// Sale is an order in staging and, without its columns, the link between the hubs of its order and its person.
type Sale struct {
	Night   int     `json:"night"`
	Order   int     `json:"order"`
	Person  string  `json:"person"`
	Cents   int64   `json:"cents"`
	Late    bool    `json:"late,omitempty"`
	Columns Columns `json:"columns,omitempty"`
}

// Hub is a business key, with the night on which it was first loaded.
type Hub struct {
	Key   string `json:"key"`
	Night int    `json:"night"`
}

// Satellite is a person's columns, from a night on.
type Satellite struct {
	Person  string  `json:"person"`
	Night   int     `json:"night"`
	Columns Columns `json:"columns"`
}

// Fact is a row of the mart, whose partitions are nights.
type Fact struct {
	Night   int     `json:"night"`
	Columns Columns `json:"columns"`
	Cents   int64   `json:"cents"`
	Late    int     `json:"late,omitempty"`
}

// Tables are the layers past landing, or some of their rows.
type Tables struct {
	Staging    []Sale      `json:"staging,omitempty"`
	Hubs       []Hub       `json:"hubs,omitempty"`
	Links      []Sale      `json:"links,omitempty"`
	Satellites []Satellite `json:"satellites,omitempty"`
	Mart       []Fact      `json:"mart,omitempty"`
}

// Read is a line of the log of reads of personal data.
type Read struct {
	Night int    `json:"night"`
	Task  string `json:"task"`
}

// Warehouse is all that the layered domain holds, or what one task reads of it.
type Warehouse struct {
	Landing []Raw `json:"landing,omitempty"`
	// Keys has each person's key, under a digest of the id.
	Keys map[string]string `json:"keys,omitempty"`
	Tables
	Log []Read `json:"log,omitempty"`
	// Pass is 1 or 2 on a night that is built twice, and otherwise 0.
	Pass int `json:"pass,omitempty"`
}

// Model is what one layer's task has built.
type Model struct {
	Warehouse
	// Asserted says that its assertions ran, and Failure which of them failed.
	Asserted bool   `json:"asserted"`
	Failure  string `json:"failure,omitempty"`
}
