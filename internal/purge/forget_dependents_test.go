package purge_test

import (
	"bytes"
	"maps"
	"testing"

	"gooseneck/internal/testkit/dbtest"
)

// createTenant makes an organisation whose owner is user 1.
func createTenant(d *database, ownerType string) {
	owner := "FOREIGN KEY (owner) REFERENCES usr (id)"
	withoutChecks(d, "CREATE TABLE org (id int PRIMARY KEY, owner "+ownerType+d.Pick(texts{"": "", dbtest.SQLite: ", " + owner})+`);
		CREATE TABLE usr (id int PRIMARY KEY, org_id int NOT NULL, name varchar(9), FOREIGN KEY (org_id) REFERENCES org (id));
		CREATE TABLE project (id int PRIMARY KEY, org_id int NOT NULL, head int,
			FOREIGN KEY (org_id) REFERENCES org (id), FOREIGN KEY (head) REFERENCES usr (id));
		CREATE TABLE post (id int PRIMARY KEY, org_id int NOT NULL, usr_id int NOT NULL,
			FOREIGN KEY (org_id) REFERENCES org (id), FOREIGN KEY (usr_id) REFERENCES usr (id));
		CREATE TABLE phone (id int PRIMARY KEY, usr_id int, FOREIGN KEY (usr_id) REFERENCES usr (id));
		INSERT INTO org VALUES (1, 1); INSERT INTO usr VALUES (1, 1, 'annabel'), (2, 1, 'bob'); INSERT INTO project VALUES (1, 1, 1);
		INSERT INTO post VALUES (1, 1, 1), (2, 1, 2); INSERT INTO phone VALUES (1, 1), (2, 2)`+
		d.Pick(texts{"": "; ALTER TABLE org ADD " + owner, dbtest.SQLite: ""}))
}

func TestForgetKeepsWhatWentByAnotherKey(t *testing.T) {
	dbtest.On(t, withUndo, func(t *testing.T, d *database) {
		createTenant(d, "int")
		done := remove(t, d, ids(1), "table: org, cascade: true")
		receipt := done.forget(d, rowKeys("usr", "", 1))
		if run := receipt.Runs[0]; !maps.Equal(run.Tables, counts{"usr": 1, "post": 1, "phone": 1}) || receipt.Shortfall() != nil {
			t.Errorf("%+v", run)
		}
		if undone := done.undo(); undone.Shortfall() != nil || undone.Forgotten != 3 {
			t.Errorf("%+v", undone)
		}
		d.WantRows("SELECT id, owner FROM org UNION ALL SELECT id, head FROM project", "1|NULL", "1|NULL")
		d.WantRows("SELECT id FROM usr UNION ALL SELECT id FROM post UNION ALL SELECT id FROM phone", "2", "2", "2")
	})
}

func TestForgetKeepsOtherRowsOfTheSameTable(t *testing.T) {
	dbtest.On(t, withUndo, func(t *testing.T, d *database) {
		d.Exec(`CREATE TABLE usr (id int PRIMARY KEY, manager int, FOREIGN KEY (manager) REFERENCES usr (id));
			INSERT INTO usr VALUES (1, NULL); INSERT INTO usr VALUES (2, 1); INSERT INTO usr VALUES (3, 2)`)
		done := remove(t, d, ids(1, 2), "table: usr, cascade: true")
		done.forget(d, rowKeys("usr", "", 1))
		done.undo()
		d.WantRows("SELECT * FROM usr ORDER BY id", "2|NULL", "3|2")
	})
}

func TestForgetReportsAReferenceThatCannotBeNull(t *testing.T) {
	d := dbtest.New(t, dbtest.SQLite)
	createTenant(d, "int NOT NULL")
	done := remove(t, d, ids(1), "table: org, cascade: true")
	receipt := done.forget(d, rowKeys("usr", "", 1))
	if run := receipt.Runs[0]; run.Tables["usr"] != 1 || !maps.Equal(run.Referring, counts{"org": 1}) || receipt.Shortfall() == nil {
		t.Errorf("%+v", run)
	}
	if undone := done.undo(); undone.Conflicts != 5 || undone.RowsRestored != 0 {
		t.Errorf("%+v", undone)
	}
}

func TestForgetFindsALiveRowByItsPrimaryKey(t *testing.T) {
	dbtest.On(t, withUndo, func(t *testing.T, d *database) {
		d.Exec(`CREATE TABLE staff (id int PRIMARY KEY);
			CREATE TABLE c (id int PRIMARY KEY, email varchar(20), staff_id int,
				FOREIGN KEY (staff_id) REFERENCES staff (id) ON DELETE SET NULL);
			CREATE TABLE inv (id int PRIMARY KEY, c_id int, staff_id int, street varchar(20), FOREIGN KEY (c_id) REFERENCES c (id),
				FOREIGN KEY (staff_id) REFERENCES staff (id) ON DELETE SET NULL);
			INSERT INTO staff VALUES (1); INSERT INTO c VALUES (1, 'annabel@old', 1), (2, 'bob@old', 1);
			INSERT INTO inv VALUES (1, 1, 1, 'annabel street'), (2, 2, 1, 'bob street')`)
		done := remove(t, d, ids(1), "table: staff")
		d.Exec("UPDATE c SET email = 'new' WHERE id = 1")
		keys := rowKeys("c", "email", " NEW")
		keys.Loose = true
		receipt := done.forget(d, keys)
		if receipt.RowsForgotten != 2 || receipt.KeysNotFound > 0 || bytes.Contains(done.storedText(), []byte("annabel")) {
			t.Errorf("%+v", receipt)
		}
		done.undo()
		d.WantRows("SELECT id, staff_id FROM inv ORDER BY id", "1|NULL", "2|1")
	})
}

func TestForgetNamesTheRunsThatDeletedChildrenByTheirOwnKeys(t *testing.T) {
	dbtest.On(t, withUndo, func(t *testing.T, d *database) {
		createTenant(d, "int")
		receipt := remove(t, d, ids(1, 2), "table: post").forget(d, rowKeys("usr", "name", "annabel"))
		if len(receipt.Runs) != 1 || !maps.Equal(receipt.Runs[0].Referring, counts{"post": 1}) || receipt.KeysNotFound > 0 {
			t.Errorf("%+v", receipt)
		}
	})
}
