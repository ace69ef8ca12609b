-- A small help desk for docs/walkthroughs.md. It loads into an empty database of PostgreSQL, MySQL or MariaDB.

-- An organisation is a tenant. Its owner is one of its users, so these two tables refer to each other.
CREATE TABLE orgs (id int PRIMARY KEY, name varchar(40) NOT NULL, owner_id int);
CREATE TABLE users (
  id int PRIMARY KEY, org_id int NOT NULL, email varchar(80) NOT NULL UNIQUE,
  FOREIGN KEY (org_id) REFERENCES orgs (id));

-- A ticket belongs to its author. Whoever resolved it may work for another organisation.
CREATE TABLE tickets (
  id int PRIMARY KEY, author_id int NOT NULL, resolved_by int, title varchar(80) NOT NULL,
  FOREIGN KEY (author_id) REFERENCES users (id),
  FOREIGN KEY (resolved_by) REFERENCES users (id));

-- record_type says whether record_id is a user or a ticket, so there can be no foreign key.
CREATE TABLE attachments (id int PRIMARY KEY, record_type varchar(20) NOT NULL, record_id int NOT NULL, file varchar(80) NOT NULL);

CREATE TABLE invoices (
  id int PRIMARY KEY, user_id int, bill_to varchar(80) NOT NULL, total int NOT NULL,
  FOREIGN KEY (user_id) REFERENCES users (id));
CREATE TABLE legal_holds (
  id int PRIMARY KEY, user_id int NOT NULL, reason varchar(80) NOT NULL,
  FOREIGN KEY (user_id) REFERENCES users (id));

CREATE TABLE events (id int PRIMARY KEY, day date NOT NULL, action varchar(20) NOT NULL);
CREATE TABLE old_events (id int PRIMARY KEY, day date NOT NULL, action varchar(20) NOT NULL);

CREATE INDEX orgs_owner ON orgs (owner_id);
CREATE INDEX users_org ON users (org_id);
CREATE INDEX tickets_author ON tickets (author_id);
CREATE INDEX tickets_resolver ON tickets (resolved_by);
CREATE INDEX attachments_record ON attachments (record_id);
CREATE INDEX invoices_user ON invoices (user_id);
CREATE INDEX legal_holds_user ON legal_holds (user_id);

INSERT INTO orgs VALUES (1, 'Acme', NULL), (2, 'Birch', NULL), (3, 'Cobalt', NULL);
INSERT INTO users VALUES
  (1, 1, 'ann@acme.example'), (2, 1, 'bob@acme.example'), (3, 1, 'cy@acme.example'), (4, 1, 'di@acme.example'),
  (5, 2, 'ed@birch.example'), (6, 2, 'flo@birch.example'), (7, 3, 'gus@cobalt.example');
UPDATE orgs SET owner_id = CASE id WHEN 1 THEN 1 WHEN 2 THEN 5 ELSE 7 END;
ALTER TABLE orgs ADD FOREIGN KEY (owner_id) REFERENCES users (id);

INSERT INTO tickets VALUES
  (1, 2, 1, 'Cannot log in'), (2, 1, 2, 'Printer is offline'), (3, 3, NULL, 'New laptop'), (4, 1, 5, 'Export is slow'),
  (5, 5, 6, 'Wrong currency'), (6, 7, NULL, 'Close our account'), (7, 4, 7, 'Lost badge');
INSERT INTO attachments VALUES
  (1, 'User', 2, 'bob.jpg'), (2, 'Ticket', 1, 'login.png'), (3, 'Ticket', 2, 'printer.log'), (4, 'User', 5, 'ed.jpg'),
  (5, 'Ticket', 5, 'prices.pdf'), (6, 'Ticket', 6, 'notice.pdf'), (7, 'Ticket', 7, 'badge.jpg');
INSERT INTO invoices VALUES
  (1, 2, 'Bob Reed, 1 Mill Lane', 120), (2, 1, 'Ann Hale, 2 High Street', 80),
  (3, 5, 'Ed Moss, 3 Quay Road', 200), (4, 7, 'Gus Wren, 4 Park Row', 50);
INSERT INTO legal_holds VALUES (1, 4, 'Case 88');

-- 1,000 events, of which 600 are from before 2024.
INSERT INTO events
WITH RECURSIVE numbers (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers WHERE n < 1000)
SELECT n, CASE WHEN n % 5 < 3 THEN DATE '2023-06-01' ELSE DATE '2024-06-01' END, concat('action ', n) FROM numbers;
