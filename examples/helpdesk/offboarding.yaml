# What happens to the rows that refer to an organisation that leaves, and to its users.
relations:
  - {table: users, columns: [org_id], action: delete}
  - {table: orgs, columns: [owner_id], action: block}
  - {table: tickets, columns: [author_id], action: delete}
  - {table: tickets, columns: [resolved_by], action: set_null}
  - {table: invoices, columns: [user_id], action: set_null}
  - {table: legal_holds, columns: [user_id], action: block}
  - {table: attachments, columns: [record_id], references: users, where: "record_type = 'User'", action: delete}
  - {table: attachments, columns: [record_id], references: tickets, where: "record_type = 'Ticket'", action: delete}
