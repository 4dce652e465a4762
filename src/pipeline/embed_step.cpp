#include "pipeline/connections.h"
#include "pipeline/transform_steps.h"

namespace penstock {
namespace {

using namespace values;

// On a server it names a data source, which holds the key too, so that a key goes to no other address than its own.
Option url_option() {
  return {.name = "url",
          .shape = picked("source:embedding", name("URL")).shape,
          .description = "The base URL of an OpenAI-compatible API.",
          .notes = {.example = "https://api.openai.com/v1", .required = true},
          .read = [](void* owner, const Node& node, Scope& scope) {
            EmbedStep& step = *static_cast<EmbedStep*>(owner);
            if (scope.confinement != nullptr) {
              const Endpoint source = registered_source(node, scope, "embedding");
              step.url = source.option("url");
              step.key = source.password;
              return;
            }
            step.url = name().read(node, scope);
            if (!step.url.starts_with("http://") && !step.url.starts_with("https://"))
              throw mistake("'url' must start with https:// or http://");
            if (step.url.contains('@')) throw mistake("'url' cannot hold an account", "give the secret as 'key'");
          }};
}

Value<std::string> api_key() {
  Value<std::string> value = secret();
  value.read = [read = value.read](const Node& node, Scope& scope) {
    if (scope.confinement != nullptr) throw mistake("on the server, the key is that of the data source in 'url'");
    return read(node, scope);
  };
  return value;
}

}  // namespace

StepType embed_step_type() {
  using E = EmbedStep;
  return step_type<E>(
      {.name = "embed",
       .description = "Adds the [embedding](connectors/milvus.md#the-embed-step) of a text field, as a vector."},
      {option("field", &E::field, picked("column", name()), "The text to embed.",
              {.example = "body", .required = true}),
       option("into", &E::into, name(), "The field that gets the vector.", {.example = "body_vector"}), url_option(),
       option("model", &E::model, name(), "The service's name for the model.",
              {.example = "text-embedding-3-small", .required = true}),
       option("key", &E::key, api_key(), "The API key.",
              {.example = "\"${env:OPENAI_API_KEY}\"", .otherwise = "none", .advanced = true}),
       option("dimensions", &E::dimensions, integer(1, 32'768),
              "Asks a model that can shorten its vectors for this many.",
              {.example = "512", .otherwise = "the model's own"}),
       option("batch_rows", &E::batch_rows, integer(1, 2048), "The most texts in a request.",
              {.example = "10", .advanced = true}),
       option("concurrency", &E::concurrency, integer(1, 64), "The most requests at once.",
              {.example = "16", .advanced = true})});
}

}  // namespace penstock
