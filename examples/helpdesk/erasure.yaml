# What happens to the rows that refer to a user who is erased.
relations:
  - {table: tickets, columns: [author_id], action: delete}
  - {table: tickets, columns: [resolved_by], action: set_null}
  - {table: invoices, columns: [user_id], action: update, set: {user_id: null, bill_to: erased}}
  - {table: legal_holds, columns: [user_id], action: block}
  - {table: orgs, columns: [owner_id], action: block}
  - {table: attachments, columns: [record_id], references: users, where: "record_type = 'User'", action: delete}
  - {table: attachments, columns: [record_id], references: tickets, where: "record_type = 'Ticket'", action: delete}
