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

// freshFor is how long the reset of a connection serves as proof that it is alive.
const freshFor = 10 * time.Millisecond

// maxIdle bounds the connections that a cache holds, which matters to a job that visits thousands of databases.
const maxIdle = 8

// Open is like the function Open, but Close may give the connection back to the cache.
func (c *Cache) Open(ctx context.Context, config Config) (*Conn, error) {
	kept := c.take(config)
	session := kept.Dialect
	if session != nil && time.Since(kept.since) > freshFor {
		if _, err := session.Run(ctx, "SELECT 1"+session.Traits().NoTable, nil, nil); err != nil { // the server may have dropped it since
			_ = session.Close()
			session = nil
		}
	}
	if session == nil {
		connect, err := config.connector()
		if err != nil {
			return nil, err
		}
		if session, err = connect(ctx); err != nil {
			return nil, fmt.Errorf("cannot connect to %s: %w", config.Place(), err)
		}
	}
	for _, statement := range session.Traits().Syntax.Statements(config.Setup) {
		if _, err := session.Run(ctx, statement, nil, nil); err != nil {
			_ = session.Close()
			return nil, fmt.Errorf("the setup SQL of %s: %w", config.Place(), err)
		}
	}
	return &Conn{Dialect: session, Config: config, cache: c}, nil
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
