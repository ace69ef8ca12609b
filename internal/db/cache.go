package db

import (
	"context"
	"fmt"
	"sync"
	"time"
)

// Cache keeps connections between the pipelines of a job, each reset so that no state passes from one to the next.
// A nil Cache keeps none.
type Cache struct {
	mu   sync.Mutex
	idle map[Config][]idleSession
}

type idleSession struct {
	Dialect
	since time.Time
}

// freshFor is how long after its reset a connection is taken to be alive, without asking the server.
const freshFor = 10 * time.Millisecond

// maxIdle bounds the connections that a cache holds, which matters to a job that visits thousands of databases.
const maxIdle = 8

// Open is like the function Open, but Close may give the connection back to the cache.
func (c *Cache) Open(ctx context.Context, config Config) (*Conn, error) {
	session := c.takeAlive(ctx, config)
	if session == nil {
		connect, err := config.connector()
		if err != nil {
			return nil, err
		}
		if session, err = connect(ctx); err != nil {
			return nil, fmt.Errorf("cannot connect to %s: %w", config.Place(), err)
		}
		if config.ReadOnly {
			session = &readOnlyDialect{Dialect: session}
		}
	}
	if err := setUp(ctx, session, config); err != nil {
		_ = session.Close() // it has done no work
		return nil, fmt.Errorf("the setup SQL of %s: %w", config.Place(), err)
	}
	return &Conn{Dialect: session, Config: config, cache: c}, nil
}

func setUp(ctx context.Context, session Dialect, config Config) error {
	statements := session.Traits().Syntax.Statements(config.Setup)
	if readOnly, ok := session.(*readOnlyDialect); ok {
		return readOnly.setUp(ctx, statements)
	}
	return RunAll(ctx, session, statements...)
}

// takeAlive returns an idle session that the server has not dropped, or nil.
func (c *Cache) takeAlive(ctx context.Context, config Config) Dialect {
	idle := c.take(config)
	if idle.Dialect == nil || time.Since(idle.since) <= freshFor {
		return idle.Dialect
	}
	if _, err := idle.Run(ctx, "SELECT 1"+idle.Traits().NoTable, nil, nil); err != nil {
		_ = idle.Close() // it is broken already
		return nil
	}
	return idle.Dialect
}

func (c *Cache) take(config Config) idleSession {
	if c == nil {
		return idleSession{}
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	idle := c.idle[config]
	if len(idle) == 0 {
		return idleSession{}
	}
	c.idle[config] = idle[1:]
	return idle[0]
}

func (c *Cache) put(config Config, session Dialect) bool {
	ctx, cancel := context.WithTimeout(context.Background(), endTimeout)
	defer cancel()
	if c == nil || !session.Reset(ctx) {
		return false
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	held := 0
	for _, idle := range c.idle {
		held += len(idle)
	}
	if c.idle == nil || held >= maxIdle {
		c.closeIdle()
	}
	c.idle[config] = append(c.idle[config], idleSession{session, time.Now()})
	return true
}

// Close ends the idle connections.
func (c *Cache) Close() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.closeIdle()
}

func (c *Cache) closeIdle() {
	for _, idle := range c.idle {
		for _, session := range idle {
			_ = session.Close() // it holds no work
		}
	}
	c.idle = map[Config][]idleSession{}
}
