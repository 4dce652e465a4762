# Keeps table c equal to the join of a(field1, field2, field3) and b(field3, field4, field5), whose primary keys are
# field1 and field3. Set SOURCE_URL to a MySQL, MariaDB or PostgreSQL database, and TARGET_URL to any.
name: stream_join
mode: stream
connections:
  source: ${env:SOURCE_URL}
  target: ${env:TARGET_URL}
steps:
  - {name: a, type: input, connection: source, table: a}
  - {name: b, type: input, connection: source, table: b}
  - {name: joined, type: join, from: [a, b], match: {field3: field3}}
  - {name: c, type: output, from: joined, connection: target, table: c, create: true}
