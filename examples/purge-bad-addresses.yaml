# Finds one country's customers whose address is not valid, and deletes them.
#   gooseneck demo shop
#   gooseneck run examples/purge-bad-addresses.yaml --var SHOP=sqlite:shop/shop.db -p COUNTRY=USA --dry-run
name: purge-bad-addresses
params:
  COUNTRY: {default: Mexico, description: Whose customers to examine}
connections:
  shop: ${SHOP}
steps:
  - name: customers
    table_input:
      connection: shop
      sql: select id, email from customer where country like '${COUNTRY}'
  - name: bad addresses
    validate:
      rules:
        - {field: email, required: true, matches_whole: '.+@.+'}
      keep: failing
  - name: purge
    delete: {connection: shop, table: customer, keys: [id], max_rows: 100, status_field: outcome}
