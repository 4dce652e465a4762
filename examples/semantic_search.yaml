# Makes a MySQL table searchable by meaning. It needs a table articles (id, title, body), a Milvus, and an API key:
#   EMBEDDING_KEY=... penstock run examples/semantic_search.yaml -p mysql=mysql://etl:secret@localhost/blog
# With `mode: stream` the collection keeps following the table.
name: semantic_search
params:
  mysql: mysql://etl@localhost/blog
  milvus: milvus://localhost:19530
  service: https://api.openai.com/v1
  model: text-embedding-3-small
connections:
  blog: ${mysql}
  search: ${milvus}
steps:
  - {name: articles, type: input, connection: blog, table: articles, fields: [id, title, body]}
  - {name: texts, type: compute, from: articles, fields: {text: "concat_ws(' ', title, body)"}}
  - name: embedded
    type: embed
    from: texts
    field: text
    url: ${service}
    model: ${model}
    key: ${env:EMBEDDING_KEY}
  - name: index
    type: output
    from: embedded
    connection: search
    collection: articles
    fields: [id, title, embedding]
    mode: upsert
    create: {metric: COSINE}
