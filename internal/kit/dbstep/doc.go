// Package dbstep holds what the database steps share.
//
//   - A [Link] is a step's connection, or its place in a pool.
//   - A [Layout] says which fields go with which columns. Bound to a table, it is a [Target], which converts each
//     incoming row to an [Item].
//   - A [Task] says what a step does with its items. [Link.RunTask] runs it chunk by chunk, and adds the transactions,
//     the retries and the search for bad rows.
package dbstep
