package io.tarry.server.http.api;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.fasterxml.jackson.dataformat.yaml.YAMLMapper;
import com.networknt.schema.JsonSchemaFactory;
import com.networknt.schema.SpecVersion;
import io.tarry.server.EmbeddedServer;
import io.tarry.server.ops.RecordSender;
import io.tarry.server.show.Json;
import java.io.IOException;
import java.net.ServerSocket;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Holds the OpenAPI file that the broker serves to its routes, their parameters and their answers. */
class OpenApiTest {
    /** One call of each operation, in an order in which they work. Single quotes stand for double ones. */
    private static final String CALLS = """
            POST /api/topics {'name': 't', 'partitions': 2, 'settings': {'delay.history.ms': 60000}}
            POST /api/topics/t/alter {'settings': {'delay.release.max.per.second': 100}}
            POST /api/records {'topic': 't', 'partition': 0, 'key': 'k', 'value': {'hex': '00'}, 'headers': {'h': null}}
            POST /api/records [{'topic': 't', 'id': 'a', 'cron': '0 9 * * *', 'zone': 'Asia/Tokyo', 'until': '2200-01-01T00:00:00Z', 'tags': 'x'}]
            POST /api/records {'topic': 't', 'id': 'b', 'every': '1h', 'expire': '1m', 'compression': 'lz4'}
            POST /api/records {'topic': 't', 'id': 'b', 'delay': '1h', 'if': 'absent'}
            POST /api/records {'topic': 't', 'delay': 'soon'}
            POST /api/records/preview {'topic': 'new', 'id': 'c', 'every': '1h'}
            GET /api/delayed
            GET /api/delayed/list?dryRun=true
            GET /api/delayed/record?topic=t&id=a&times=3
            GET /api/delayed/stats
            GET /api/delayed/timeline
            POST /api/delayed/move?topic=t&id=b&by=1h
            POST /api/delayed/release?topic=t&id=b
            POST /api/delayed/cancel?topic=t&tag=x
            GET /api/delayed/history?topic=t&id=b
            POST /api/delayed/pause?topic=t
            POST /api/delayed/pause
            GET /api/status
            POST /api/delayed/resume
            GET /api/delayed/damaged
            POST /api/delayed/damaged/drop?handle=0-0
            GET /api/topics
            GET /api/topics/t?defaults=true&sizes=true
            GET /api/topics/t/records?limit=1
            GET /api/topics/t/partitions/0/records
            GET /api/topics/t/find?key=k
            GET /api/groups
            GET /api/group?name=g
            GET /health
            GET /ready
            GET /metrics
            GET /openapi.yaml
            GET /api/recent
            GET /api/overview
            GET /api/cluster
            POST /api/cluster/remove?node=7
            POST /api/cluster/shards?count=2
            POST /api/cluster/balance?dryRun=true
            POST /api/cluster/move?shard=0&from=1&to=2
            GET /api/relay
            POST /api/backup/open
            POST /api/backup/confirm?session=SESSION
            POST /api/backup/select?session=SESSION&file=config/store.properties
            POST /api/backup/read?session=SESSION&at=0
            POST /api/backup/close?session=SESSION
            GET /api/clock
            POST /api/clock/advance?by=1s
            POST /api/topics/t/delete
            """;

    private record Operation(String method, String path, JsonNode description) {
        boolean serves(String calledMethod, String url) {
            return method.equals(calledMethod)
                    && URI.create(url).getPath().matches(path.replaceAll("\\{\\w+}", "[^/]+"));
        }
    }

    private final HttpClient client = HttpClient.newHttpClient();
    private int port;
    private JsonNode api;

    @AutoClose
    private EmbeddedServer server;

    @BeforeEach
    void start() throws Exception {
        try (var free = new ServerSocket(0)) {
            port = free.getLocalPort();
        }
        server = new EmbeddedServer(Map.of("http.port", "" + port));
        api = new YAMLMapper().readTree(call("GET", "/openapi.yaml", "").body());
    }

    @Test
    void everyRouteIsDescribedWithItsParametersAndNothingElseIs() {
        Stream<String> served = Stream.concat(
                        new NodeRoutes(null, null).routes().stream(),
                        new ShardRoutes(new ShardServices(null, null, null, null, null, null, null)).all().stream())
                .filter(route -> !route.path().pattern().matches("/|/\\(console.*"))
                .map(route -> signature(
                        route.method().name(),
                        route.path().pattern().replaceAll("\\([^)]+\\)", "{}").replace("\\", ""),
                        route.parameters().stream()));

        Stream<String> described = operations()
                .map(operation -> signature(
                        operation.method(),
                        operation.path().replaceAll("\\{\\w+}", "{}"),
                        operation
                                .description()
                                .path("parameters")
                                .valueStream()
                                .map(this::resolve)
                                .filter(parameter ->
                                        parameter.path("in").asText().equals("query"))
                                .map(parameter -> parameter.path("name").asText())));

        assertThat(described).containsExactlyInAnyOrderElementsOf(served.toList());
        assertThat(api.at("/components/schemas/NewRecord/properties").fieldNames())
                .toIterable()
                .containsExactlyInAnyOrderElementsOf(RecordSender.FIELDS);
    }

    @Test
    void everyAnswerHasTheDescribedFieldsAndNoOthers() throws Exception {
        forbidOtherFields(api);
        var called = new HashSet<Operation>();
        var refused = new ArrayList<String>();
        String session = "";
        for (String line : CALLS.lines().toList()) {
            String[] parts = line.replace("SESSION", session).replace('\'', '"').split(" ", 3);
            if (parts[1].equals("/api/groups")) {
                joinAGroup();
            }
            Operation operation = operations()
                    .filter(each -> each.serves(parts[0], parts[1]))
                    .findAny()
                    .orElseThrow();
            HttpResponse<String> answer = call(parts[0], parts[1], parts.length == 3 ? parts[2] : "");
            called.add(operation);
            if (parts[1].equals("/api/backup/open")) {
                session = Json.parse(answer.body()).path("session").asText();
            }
            if (answer.statusCode() != 200) {
                refused.add(parts[1]);
            }
            check(
                    answer,
                    resolve(operation
                            .description()
                            .path("responses")
                            .path(answer.statusCode() == 200 ? "200" : "default")));
        }

        assertThat(called).containsExactlyInAnyOrderElementsOf(operations().toList());
        assertThat(refused)
                .containsExactly(
                        "/api/records",
                        "/api/cluster/remove?node=7",
                        "/api/cluster/shards?count=2",
                        "/api/cluster/balance?dryRun=true",
                        "/api/cluster/move?shard=0&from=1&to=2");
    }

    private void check(HttpResponse<String> answer, JsonNode described) throws IOException {
        String type = answer.headers().firstValue("content-type").orElseThrow().replaceFirst(";.*", "");
        assertThat(described.path("content").fieldNames())
                .toIterable()
                .as("the content type of %s", answer)
                .containsExactly(type);
        if (described.path("content").path(type).path("schema") instanceof ObjectNode schema) {
            JsonNode whole = schema.deepCopy().set("components", api.get("components"));
            assertThat(JsonSchemaFactory.getInstance(SpecVersion.VersionFlag.V202012)
                            .getSchema(whole)
                            .validate(Json.parse(answer.body())))
                    .as("%s: %s", answer, answer.body())
                    .isEmpty();
        }
    }

    /** The file itself allows other fields, so that a client which is made from it accepts the answers of a later version. */
    private static void forbidOtherFields(JsonNode node) {
        node.forEach(OpenApiTest::forbidOtherFields);
        if (node instanceof ObjectNode schema && schema.has("properties")) {
            schema.put("additionalProperties", false);
        }
    }

    /** The consumer stays a member after it is closed. */
    private void joinAGroup() {
        Map<String, Object> settings =
                Map.of("bootstrap.servers", server.bootstrapServers(), "group.id", "g", "group.instance.id", "stays");
        try (var consumer = new KafkaConsumer<>(settings, new StringDeserializer(), new StringDeserializer())) {
            consumer.subscribe(List.of("t"));
            await().pollInSameThread()
                    .until(() -> consumer.poll(Duration.ofMillis(50)).isEmpty()
                            && !consumer.assignment().isEmpty());
        }
    }

    private static String signature(String method, String path, Stream<String> parameters) {
        return method + " " + path + " " + parameters.sorted().toList();
    }

    private Stream<Operation> operations() {
        return api.path("paths")
                .propertyStream()
                .flatMap(path -> path.getValue()
                        .propertyStream()
                        .map(method -> new Operation(
                                method.getKey().toUpperCase(Locale.ROOT), path.getKey(), method.getValue())));
    }

    private JsonNode resolve(JsonNode node) {
        return node.has("$ref") ? api.requiredAt(node.get("$ref").asText().substring(1)) : node;
    }

    private HttpResponse<String> call(String method, String url, String body) throws IOException, InterruptedException {
        return client.send(
                HttpRequest.newBuilder(URI.create("http://localhost:" + port + url))
                        .method(method, HttpRequest.BodyPublishers.ofString(body))
                        .build(),
                HttpResponse.BodyHandlers.ofString());
    }
}
