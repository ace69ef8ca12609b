package purge

import (
	"context"
	"fmt"
	"os"
	"os/user"
	"strings"

	"gooseneck/internal/db"
	"gooseneck/internal/purge/record"
)

// newProof returns the facts about a delete that an auditor asks for. They outlast an erasure, so they hold no key, and
// in an erasure no condition or value either.
func (d *Delete) newProof() record.Proof {
	job := &d.setup.Job
	mask := func(text string) string { return maskSecrets(d.surroundings.Vars.Secrets, text) }
	var keys []string
	for _, key := range job.Keys {
		keys = append(keys, key.Column)
	}
	parameters := map[string]string{"keys": strings.Join(keys, ", "), "undo": fmt.Sprint(job.Undo)}
	add := func(name string, isSet bool, value any) {
		if isSet {
			parameters[name] = mask(fmt.Sprint(value))
		}
	}
	add("match", job.Match == MatchLoose, job.Match)
	add("cascade", job.Cascade, true)
	add("accept_loss", job.AcceptLoss, true)
	add("run_time", job.RunTime > 0, job.RunTime)
	add("where", job.Where != "", "(not kept in an erasure)")
	add("where", job.Where != "" && job.Undo, job.Where)
	var rules []string
	for _, rule := range job.Relations {
		rules = append(rules, fmt.Sprintf("%s (%s) %s", rule.Table, strings.Join(rule.Columns, ", "), rule.Action))
	}
	add("rules", rules != nil, strings.Join(rules, "; "))
	for name, limit := range map[string]*int64{
		"max_rows": job.MaxRows, "max_total_rows": job.MaxTotalRows, "max_not_found": job.MaxNotFound, "max_errors": job.MaxErrors,
	} {
		if limit != nil {
			parameters[name] = fmt.Sprint(*limit)
		}
	}
	return record.Proof{
		User: localUser(), DatabaseUser: d.server.User, Started: d.created, Note: mask(job.Note), KeysSHA256: d.setup.KeysSHA256,
		Parameters: parameters,
	}
}

// localUser names the account that runs this process, and its machine.
func localUser() string {
	name := fmt.Sprint("uid ", os.Getuid())
	if current, err := user.Current(); err == nil {
		name = current.Username
	}
	host, _ := os.Hostname() // without it, the account alone has to do
	return strings.TrimSuffix(name+"@"+host, "@")
}

// maxKeysCheckedUnasked is the size up to which an erasure with an indexed key is checked afterwards even with no note.
const maxKeysCheckedUnasked = 10_000

// checkAfterwards counts the rows that the keys still match, after the last commit. Since that reads all keys again, it
// is done only where a proof is likely to be wanted. The delete has succeeded by now, so a failure is only logged.
func (d *Delete) checkAfterwards(ctx context.Context) {
	job := &d.setup.Job
	m := d.strategy.match
	isSmallErasure := !job.Undo && !job.RowByRow && d.keys.len <= maxKeysCheckedUnasked && (m.IsIndexed() || job.Match == MatchLoose)
	if job.Note == "" && !isSmallErasure {
		return
	}
	var remaining int64
	for from := 0; from < d.keys.len; {
		c, err := d.keys.read(from, min(d.keys.len, from+d.conn.KeysPerStatement(m)))
		if err == nil {
			err = d.conn.InParts(m.For(c.keys), func(part db.Match, _ int) error {
				rows, err := d.conn.Count(ctx, part, 0)
				remaining += rows
				return err
			})
		}
		if err != nil {
			d.surroundings.Log.Warn("the check that no row remains has failed: " + job.redactRowValues(err).Error())
			return
		}
		from += len(c.keys)
	}
	d.committer.amend(func(receipt *record.Receipt) { receipt.RowsRemaining = &remaining })
}
