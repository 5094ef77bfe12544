package io.tarry.it.security;

import static io.tarry.it.harness.Clients.get;
import static io.tarry.it.harness.Clients.record;
import static io.tarry.it.security.SecuredBroker.login;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.tarry.it.harness.Build;
import io.tarry.it.harness.ChildProcess;
import io.tarry.it.harness.Clients;
import io.tarry.it.harness.Http;
import io.tarry.it.harness.Kcat;
import io.tarry.it.harness.Requests;
import io.tarry.it.harness.TestTimeout;
import io.tarry.it.harness.TestTopic;
import io.tarry.it.harness.Wire;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Base64;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.DescribeConfigsOptions;
import org.apache.kafka.clients.admin.UserScramCredentialDeletion;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.config.ConfigDef;
import org.apache.kafka.common.config.ConfigResource;
import org.apache.kafka.common.errors.SaslAuthenticationException;
import org.apache.kafka.common.errors.SslAuthenticationException;
import org.apache.kafka.common.errors.TopicAuthorizationException;
import org.apache.kafka.common.message.MetadataResponseData;
import org.apache.kafka.common.message.SaslHandshakeRequestData;
import org.apache.kafka.common.message.SaslHandshakeResponseData;
import org.apache.kafka.common.protocol.Errors;
import org.apache.kafka.common.security.ssl.DefaultSslEngineFactory;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Every way to log in, through the Java client, kcat, the HTTP API and the command line. */
class LoginIT {
    private static final int SASL_SSL = 0;
    private static final int SASL_PLAINTEXT = 1;
    private static final int MUTUAL = 2;
    private static final int BRIEF = 3;
    private static final String PASSWORD = "alice-secret";

    private static TestCertificate server;
    private static TestCertificate alice;
    private static TestCertificate stranger;
    private static Path mutualKeys;
    private static Issuer issuer;
    private static SecuredBroker tarry;
    private static Clients root;

    @BeforeAll
    static void start() throws Exception {
        server = TestCertificate.create("server");
        alice = TestCertificate.create("alice");
        stranger = TestCertificate.create("stranger");
        mutualKeys = Files.copy(server.pem(), server.pem().resolveSibling("mutual.pem"));
        issuer = new Issuer();
        tarry = new SecuredBroker("""
                listeners=SASL_SSL://127.0.0.1:0,SASL_PLAINTEXT://127.0.0.1:0,MUTUAL://127.0.0.1:0,BRIEF://127.0.0.1:0
                listener.security.protocol.map=MUTUAL:SSL,BRIEF:SASL_PLAINTEXT
                sasl.enabled.mechanisms=PLAIN,SCRAM-SHA-256,SCRAM-SHA-512,OAUTHBEARER
                sasl.oauthbearer.jwks.endpoint.url=%s
                sasl.oauthbearer.jwks.endpoint.refresh.ms=100
                sasl.oauthbearer.expected.issuer=%s
                sasl.oauthbearer.expected.audience=%s
                ssl.keystore.type=PKCS12
                ssl.keystore.location=%s
                listener.name.sasl_ssl.ssl.keystore.password=%s
                listener.name.mutual.ssl.keystore.type=PEM
                listener.name.mutual.ssl.keystore.location=%s
                ssl.client.auth=required
                ssl.truststore.type=PEM
                ssl.truststore.location=%s
                ssl.principal.mapping.rules=RULE:^CN=([^,]*),.*$/$1/
                listener.name.brief.sasl.enabled.mechanisms=PLAIN
                listener.name.brief.connections.max.reauth.ms=500
                listener.name.brief.connections.max.unauthenticated.ms=1500
                """.formatted(
                        issuer.keysUrl(),
                        Issuer.NAME,
                        Issuer.AUDIENCE,
                        server.store(),
                        TestCertificate.PASSWORD,
                        mutualKeys,
                        alice.certificate()));
        root = new Clients(
                tarry.listener(SASL_PLAINTEXT),
                login("SASL_PLAINTEXT", "SCRAM-SHA-512", "admin", SecuredBroker.ADMIN_PASSWORD)
                        .split("\n"));
        SecuredBroker.addUser(root.admin(), "alice", PASSWORD);
        SecuredBroker.addRules(root.admin(), "ALLOW alice READ TOPIC alice-*", "ALLOW alice WRITE TOPIC alice-*");
        root.createTopic("other", 1);
    }

    @AfterEach
    void closeClients() throws Exception {
        tarry.closeClients();
    }

    @AfterAll
    static void noSecretHasLeakedAndStop() throws Exception {
        try (var closed = tarry;
                var admin = root;
                var keys = issuer) {
            var node = new ConfigResource(ConfigResource.Type.BROKER, "1");
            var described = get(root.admin()
                            .describeConfigs(List.of(node), new DescribeConfigsOptions().includeSynonyms(true))
                            .all())
                    .get(node);
            assertThat(described.get("sasl.first.password").isSensitive()).isTrue();
            var told = new StringBuilder(described
                    + http("GET", "/metrics", basic("admin", SecuredBroker.ADMIN_PASSWORD), "")
                            .body());
            described.entries().forEach(entry -> entry.synonyms().forEach(synonym -> told.append(synonym.value())));
            tarry.process().terminate();
            told.append(tarry.process().stderr());
            for (String copy : List.of("snapshot.a", "snapshot.b")) {
                told.append(Files.readString(
                        tarry.dataFolder().resolve("config").resolve(copy), StandardCharsets.ISO_8859_1));
            }
            assertThat(told).contains("login failed", "tarry_request_seconds").doesNotContain("-secret", "eyJ");
        }
    }

    private static TestTopic newTopic() {
        return root.createTopic(Clients.uniqueName("alice"), 1);
    }

    /** It sends a megabyte and a half, so that the batches span many TLS records and are sent straight from the log. */
    private static void assertIsAlice(Clients clients) {
        TestTopic topic = newTopic();
        List<String> values = List.of("small", "x".repeat(700_000), "y".repeat(800_000));
        Producer<String, String> producer = clients.producer();
        values.forEach(value -> get(producer.send(record(topic, value))));
        assertThat(Clients.values(Clients.take(clients.reader(topic), 3)).equals(values))
                .isTrue();
        assertThatThrownBy(() -> get(producer.send(new ProducerRecord<>("other", "no"))))
                .isInstanceOf(TopicAuthorizationException.class);
    }

    private static void assertRefused(Clients clients, Class<? extends Exception> type) {
        assertThatThrownBy(() -> get(clients.admin().describeCluster().clusterId()))
                .isInstanceOf(type);
    }

    @ParameterizedTest
    @CsvSource({"SASL_SSL,PLAIN", "SASL_SSL,SCRAM-SHA-256", "SASL_PLAINTEXT,SCRAM-SHA-512"})
    void javaClientGetsInWithItsPasswordAndNoOther(String protocol, String mechanism) {
        int listener = protocol.equals("SASL_SSL") ? SASL_SSL : SASL_PLAINTEXT;
        assertIsAlice(tarry.clients(listener, login(protocol, mechanism, "alice", PASSWORD) + server.trusted()));
        assertRefused(
                tarry.clients(listener, login(protocol, mechanism, "alice", "wrong-secret") + server.trusted()),
                SaslAuthenticationException.class);
        assertRefused(
                tarry.clients(listener, login(protocol, mechanism, "nobody", PASSWORD) + server.trusted()),
                SaslAuthenticationException.class);
    }

    private static Clients bearing(String token) {
        return tarry.clients(SASL_SSL, server.trusted() + """
                security.protocol=SASL_SSL
                sasl.mechanism=OAUTHBEARER
                sasl.login.callback.handler.class=%s
                sasl.jaas.config=org.apache.kafka.common.security.oauthbearer.OAuthBearerLoginModule required token="%s";
                """.formatted(Issuer.GivenToken.class.getName(), token));
    }

    @Test
    void javaClientGetsInWithAGoodTokenAndNoOther() throws Exception {
        String good = issuer.token("alice");
        assertIsAlice(bearing(good));

        String[] parts = good.split("\\.", -1);
        String adminsClaims = issuer.token("admin").split("\\.", -1)[1];
        String unsigned = Base64.getUrlEncoder().withoutPadding().encodeToString("{\"alg\":\"none\"}".getBytes(UTF_8));
        for (String bad : List.of(
                issuer.token("alice", claims -> claims.setAudience("another")),
                issuer.token("alice", claims -> claims.setIssuer("another")),
                issuer.token("alice", claims -> claims.setExpirationTimeMinutesInTheFuture(-5)),
                issuer.token("alice", claims -> claims.unsetClaim("exp")),
                issuer.token("alice", claims -> claims.unsetClaim("sub")),
                parts[0] + "." + adminsClaims + "." + parts[2],
                unsigned + "." + adminsClaims + ".")) {
            assertRefused(bearing(bad), SaslAuthenticationException.class);
        }

        issuer.rotate();
        TestTimeout.await("the old key to go")
                .until(() -> http("GET", "/api/topics", "Bearer " + good, "").statusCode() == 401);
        assertThat(http("GET", "/api/topics", "Bearer " + issuer.token("alice"), "")
                        .statusCode())
                .isEqualTo(200);
    }

    @Test
    void javaClientGetsInWithATrustedCertificateAndNoOther() {
        String tls = "security.protocol=SSL\n" + server.trusted();
        assertIsAlice(tarry.clients(MUTUAL, tls + alice.shown()));
        assertRefused(tarry.clients(MUTUAL, tls + stranger.shown()), SslAuthenticationException.class);
        assertRefused(tarry.clients(MUTUAL, tls), SslAuthenticationException.class);
    }

    @ParameterizedTest
    @ValueSource(strings = {"PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512"})
    void kcatGetsInWithItsPasswordAndNoOther(String mechanism) {
        String login =
                "-X security.protocol=SASL_SSL -X ssl.ca.location=%s -X sasl.mechanism=%s -X sasl.username=alice -X sasl.password="
                        .formatted(server.certificate(), mechanism);
        assertKcatIsAlice(SASL_SSL, login + PASSWORD);
        assertKcatIsRefused(SASL_SSL, login + "wrong-secret", "Authentication failed");
    }

    @Test
    void kcatGetsInWithATrustedCertificateAndNoOther() {
        String tls =
                "-X security.protocol=SSL -X ssl.ca.location=%s -X ssl.key.location=%2$s -X ssl.certificate.location=%2$s";
        assertKcatIsAlice(MUTUAL, tls.formatted(server.certificate(), alice.pem()));
        assertKcatIsRefused(MUTUAL, tls.formatted(server.certificate(), stranger.pem()), "alert");
    }

    @Test
    void kcatGetsInWithATokenFromTheIssuerAndNoOther() throws Exception {
        try (var kcat = new Kcat(tarry.listener(SASL_PLAINTEXT))) {
            assumeTrue(
                    String.join("", kcat.start("-V").awaitSuccess()).contains("oidc"),
                    "This kcat's librdkafka cannot fetch tokens");
        }
        String login =
                "-X security.protocol=SASL_PLAINTEXT -X sasl.mechanism=OAUTHBEARER -X sasl.oauthbearer.method=oidc"
                        + " -X sasl.oauthbearer.client.id=kcat -X sasl.oauthbearer.client.secret=any -X sasl.oauthbearer.token.endpoint.url=";
        assertKcatIsAlice(SASL_PLAINTEXT, login + issuer.tokenUrl("alice"));
        try (var other = new Issuer()) {
            assertKcatIsRefused(SASL_PLAINTEXT, login + other.tokenUrl("alice"), "Authentication failed");
        }
    }

    @Test
    void kcatsUnsignedTokenIsRefused() {
        assertKcatIsRefused(
                SASL_PLAINTEXT,
                "-X security.protocol=SASL_PLAINTEXT -X sasl.mechanism=OAUTHBEARER -X enable.sasl.oauthbearer.unsecure.jwt=true -X sasl.oauthbearer.config=principal=admin",
                "Authentication failed");
    }

    private static void assertKcatIsAlice(int listener, String options) {
        try (var kcat = new Kcat(tarry.listener(listener))) {
            String topic = newTopic().name();
            kcat.produce(topic, options, List.of("one", "two"));
            assertThat(kcat.consume(topic, options)).containsExactly("one", "two");
        }
        assertKcatIsRefused(listener, options, "Topic authorization failed");
    }

    private static void assertKcatIsRefused(int listener, String options, String complaint) {
        try (var kcat = new Kcat(tarry.listener(listener))) {
            ChildProcess process = kcat.start("-C -e -t other " + options);
            TestTimeout.await("kcat's complaint")
                    .untilAsserted(() -> assertThat(process.stderr()).anyMatch(line -> line.contains(complaint)));
            assertThat(process.stdout()).isEmpty();
        }
    }

    @Test
    void changedCertificateIsServedWithoutARestartAndABrokenOneIsNot() throws IOException {
        try {
            Files.writeString(mutualKeys, "half written");
            TestTimeout.await("a warning")
                    .until(() -> tarry.process().stderr().toString().contains("old TLS files stay in force"));
            assertThat(isServedBy(server)).isTrue();

            Files.write(mutualKeys, Files.readAllBytes(stranger.pem()));
            TestTimeout.await("the new certificate").until(() -> isServedBy(stranger));
        } finally {
            Files.write(mutualKeys, Files.readAllBytes(server.pem()));
            TestTimeout.await("the first certificate").until(() -> isServedBy(server));
        }
    }

    private static boolean isServedBy(TestCertificate expected) {
        try (Clients clients = tarry.clients(MUTUAL, "security.protocol=SSL\n" + expected.trusted() + alice.shown())) {
            return get(clients.admin().describeCluster().clusterId()) != null;
        } catch (SslAuthenticationException e) {
            return false;
        }
    }

    @Test
    void javaClientRenewsItsLoginOnTheSameConnectionUntilItsUserIsDeleted() {
        SecuredBroker.addUser(root.admin(), "temporary", PASSWORD);
        Admin admin = tarry.clients(BRIEF, login("SASL_PLAINTEXT", "PLAIN", "temporary", PASSWORD))
                .admin();
        TestTimeout.await("two renewals").until(() -> {
            get(admin.listTopics().names());
            return admin.metrics().entrySet().stream()
                    .anyMatch(metric -> metric.getKey().name().equals("successful-reauthentication-total")
                            && (double) metric.getValue().metricValue() >= 2);
        });

        for (var credential : get(root.admin()
                        .describeUserScramCredentials(List.of("temporary"))
                        .description("temporary"))
                .credentialInfos()) {
            get(root.admin()
                    .alterUserScramCredentials(
                            List.of(new UserScramCredentialDeletion("temporary", credential.mechanism())))
                    .all());
        }
        TestTimeout.await("a refusal")
                .untilAsserted(
                        () -> assertThatThrownBy(() -> get(admin.listTopics().names()))
                                .isInstanceOf(SaslAuthenticationException.class));
    }

    @Test
    void loginThatIsNotRenewedEnds() {
        try (var wire = new Wire(tarry.listener(BRIEF))) {
            assertThat(wire.logIn("alice", PASSWORD).sessionLifetimeMs()).isEqualTo(500);
            TestTimeout.await("the end")
                    .untilAsserted(
                            () -> assertThatThrownBy(() -> wire.call(Requests.metadata(), MetadataResponseData.class))
                                    .isInstanceOf(UncheckedIOException.class));
        }
    }

    @Test
    void loginCannotBeRenewedInAnotherName() {
        try (var wire = new Wire(tarry.listener(SASL_PLAINTEXT))) {
            assertThat(wire.logIn("alice", PASSWORD).errorCode()).isZero();
            assertThat(wire.logIn("admin", SecuredBroker.ADMIN_PASSWORD).errorCode())
                    .isEqualTo(Errors.SASL_AUTHENTICATION_FAILED.code());
            assertThat(wire.isHungUpOn()).isTrue();
        }
    }

    @Test
    void firstVersionOfTheHandshakeIsFollowedByBareTokens() {
        for (String password : List.of(PASSWORD, "x")) {
            try (var wire = new Wire(tarry.listener(SASL_PLAINTEXT))) {
                wire.call(new SaslHandshakeRequestData().setMechanism("PLAIN"), 0, SaslHandshakeResponseData.class);
                byte[] token = ("\0alice\0" + password).getBytes(UTF_8);
                wire.sendBytes(ByteBuffer.allocate(4 + token.length)
                        .putInt(token.length)
                        .put(token)
                        .array());
                if (password.equals(PASSWORD)) {
                    assertThat(wire.receiveFrame().remaining()).isZero();
                    assertThat(wire.call(Requests.metadata(), MetadataResponseData.class)
                                    .brokers())
                            .hasSize(1);
                } else {
                    assertThat(wire.isHungUpOn()).isTrue();
                }
            }
        }
    }

    @Test
    void strangerIsHungUpOnForARequestALargeFrameAnotherMechanismOrSilence() {
        assertHungUpOn(SASL_PLAINTEXT, wire -> wire.send(Requests.metadata()), "without having logged in");
        assertHungUpOn(
                SASL_PLAINTEXT,
                wire -> wire.sendBytes(ByteBuffer.allocate(4).putInt(600_000).array()),
                "sasl.server.max.receive.size");
        assertHungUpOn(
                BRIEF,
                wire -> assertThat(wire.call(
                                        new SaslHandshakeRequestData().setMechanism("SCRAM-SHA-256"),
                                        SaslHandshakeResponseData.class)
                                .mechanisms())
                        .containsExactly("PLAIN"),
                "This listener has [PLAIN]");
        assertHungUpOn(BRIEF, wire -> {}, "connections.max.unauthenticated.ms");
    }

    private static void assertHungUpOn(int listener, java.util.function.Consumer<Wire> behaviour, String logged) {
        try (var wire = new Wire(tarry.listener(listener))) {
            behaviour.accept(wire);
            assertThat(wire.isHungUpOn()).isTrue();
            TestTimeout.await("the reason")
                    .until(() -> tarry.process().stderr().toString().contains(logged));
        }
    }

    private static String basic(String user, String password) {
        return "Basic " + Base64.getEncoder().encodeToString((user + ":" + password).getBytes(UTF_8));
    }

    private static HttpResponse<String> http(String method, String path, String authorization, String body) {
        return https(tarry, server.trusted(), method, path, authorization, body);
    }

    private static HttpResponse<String> https(
            SecuredBroker broker, String tls, String method, String path, String authorization, String body) {
        var request = HttpRequest.newBuilder(URI.create("https://localhost:" + broker.httpPort() + path))
                .header("Authorization", authorization)
                .method(method, HttpRequest.BodyPublishers.ofString(body));
        return get(HTTPS_CLIENTS
                .computeIfAbsent(tls, LoginIT::httpsClient)
                .sendAsync(request.build(), HttpResponse.BodyHandlers.ofString()));
    }

    /** A client cannot be closed and keeps its connection, so one for each request would reach the broker's limit of connections. */
    private static final Map<String, HttpClient> HTTPS_CLIENTS = new ConcurrentHashMap<>();

    private static HttpClient httpsClient(String tls) {
        var settings = new HashMap<String, String>();
        tls.lines().forEach(line -> settings.put(line.split("=", 2)[0], line.split("=", 2)[1]));
        var factory = new DefaultSslEngineFactory();
        factory.configure(new ConfigDef().withClientSslSupport().parse(settings));
        return HttpClient.newBuilder().sslContext(factory.sslContext()).build();
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = ' ',
            value = {
                "GET / 200",
                "GET /console.js 200",
                "GET /api/clock 200",
                "GET /api/topics 200",
                "GET /api/groups 200",
                "GET /api/status 200",
                "GET /openapi.yaml 200",
                "GET /api/recent 403",
                "GET /api/group?name=other 403",
                "GET /api/topics/other/records 403",
                "POST /api/records/preview 403",
                "GET /metrics 403",
                "GET /api/overview 403",
                "GET /api/cluster 403",
                "POST /api/cluster/remove?node=1 403",
                "POST /api/clock/advance?by=1s 403",
                "GET /api/delayed 403",
                "GET /api/delayed/stats 403",
                "GET /api/delayed/damaged 403",
                "POST /api/delayed/damaged/drop?handle=0-0 403",
                "GET /api/delayed/timeline 403",
                "GET /api/delayed?topic=other 403",
                "GET /api/delayed/record?topic=other&id=1 403",
                "POST /api/delayed/cancel?topic=other&id=1 403",
                "POST /api/delayed/release?topic=other&id=1 403",
                "POST /api/delayed/cancel?topic=other&tag=1 403",
                "POST /api/delayed/move?topic=other&all=true&by=1h 403",
                "POST /api/delayed/pause?topic=other 403",
                "POST /api/delayed/resume 403",
                "GET /api/delayed/history?topic=other&id=1 403",
                "POST /api/topics/other/delete 403",
                "GET /api/relay 403",
                "POST /api/backup/open 403",
                "GET /api/topics/other 403",
                "GET /api/topics/missing 403",
                "GET /api/topics/other/partitions/0/records 403",
                "GET /api/topics/other/find?key=k 403",
                "POST /api/records 403"
            })
    void httpRouteNeedsALoginAndThenItsRight(String method, String path, int statusForAlice) {
        String body = method.equals("POST") ? "{\"topic\": \"other\"}" : "";
        HttpResponse<String> stranger = http(method, path, basic("alice", "wrong-secret"), body);
        assertThat(stranger.statusCode()).isEqualTo(401);
        assertThat(stranger.headers().firstValue("WWW-Authenticate").orElseThrow())
                .startsWith("Basic");
        HttpResponse<String> known = http(method, path, basic("alice", PASSWORD), body);
        assertThat(known.statusCode()).isEqualTo(statusForAlice);
        if (path.equals("/api/topics")) {
            assertThat(known.body()).doesNotContain("other");
        }
    }

    @Test
    void probesNeedNoLoginAndALargeBodyDoes() {
        assertThat(http("GET", "/health", "None", "").statusCode()).isEqualTo(200);
        assertThat(http("GET", "/ready", "None", "").statusCode()).isEqualTo(200);
        String large =
                "{\"topic\": \"%s\", \"value\": \"%s\"}".formatted(newTopic().name(), "x".repeat(200_000));
        assertThat(http("POST", "/api/records", "None", large).statusCode()).isEqualTo(401);
        assertThat(http("POST", "/api/records", basic("alice", PASSWORD), large).statusCode())
                .isEqualTo(200);
    }

    @Test
    void handleReachesOnlyTheRecordsOfOnesOwnTopics() {
        String admin = basic("admin", SecuredBroker.ADMIN_PASSWORD);
        for (String topic : List.of("other", newTopic().name())) {
            http("POST", "/api/records", admin, "{\"topic\": \"%s\", \"delay\": \"1h\"}".formatted(topic));
            String handle = http("GET", "/api/delayed?topic=" + topic, admin, "")
                    .body()
                    .replaceAll("(?s).*\"handle\":\"([^\"]+)\".*", "$1");
            int expected = topic.equals("other") ? 403 : 200;
            assertThat(http("GET", "/api/delayed/record?handle=" + handle, basic("alice", PASSWORD), "")
                            .statusCode())
                    .isEqualTo(expected);
            assertThat(http("POST", "/api/delayed/cancel?handle=" + handle, basic("alice", PASSWORD), "")
                            .statusCode())
                    .isEqualTo(expected);
            assertThat(http("GET", "/api/delayed/record?handle=" + handle, admin, "")
                            .statusCode())
                    .isEqualTo(expected == 200 ? 404 : 200);
        }
    }

    @Test
    void commandLineLogsInWithAClientsSettings() throws IOException {
        String topic = newTopic().name();
        Path file = Build.newFolder("client").resolve("client.properties");
        var api = new Http(tarry.httpPort());

        Files.writeString(file, login("SASL_SSL", "SCRAM-SHA-512", "alice", PASSWORD) + server.trusted());
        api.tarry("send --topic %s hello --delay 1h --command-config %s".formatted(topic, file))
                .awaitSuccess();

        Path token = Files.writeString(file.resolveSibling("token"), issuer.token("alice"));
        Files.writeString(
                file,
                "security.protocol=SASL_SSL\nsasl.oauthbearer.token.endpoint.url=" + token.toUri() + "\n"
                        + server.trusted());
        assertThat(api.tarry("delayed list --topic %s --command-config %s".formatted(topic, file))
                        .awaitSuccess()
                        .toString())
                .contains("hello");

        Files.writeString(file, login("SASL_SSL", "PLAIN", "alice", "wrong-secret") + server.trusted());
        ChildProcess refused = api.tarry("send --topic %s hello --command-config %s".formatted(topic, file));
        assertThat(refused.awaitExit()).isOne();
        assertThat(refused.stderr()).singleElement().asString().contains("wants a login");
    }

    @Test
    void httpTakesCertificatesWhereTheListenerDoesEvenBesideAnOpenOne() throws Exception {
        try (var other = new SecuredBroker("""
                listeners=PLAINTEXT://0.0.0.0:0,SSL://127.0.0.1:0
                ssl.keystore.type=PEM
                ssl.keystore.location=%s
                ssl.client.auth=required
                ssl.truststore.type=PEM
                ssl.truststore.location=%s
                """.formatted(server.pem(), alice.certificate()))) {
            assertThat(https(other, server.trusted(), "GET", "/health", "None", "")
                            .statusCode())
                    .isEqualTo(200);
            assertThat(https(
                                    other,
                                    server.trusted(),
                                    "GET",
                                    "/api/topics",
                                    basic("admin", SecuredBroker.ADMIN_PASSWORD),
                                    "")
                            .statusCode())
                    .isEqualTo(401);
            assertThat(https(other, server.trusted() + alice.shown(), "GET", "/api/overview", "None", "")
                            .body())
                    .contains("User:CN=alice,O=Test lacks DESCRIBE");
            assertThat(other.process().stderr())
                    .filteredOn(line -> line.contains("without a login"))
                    .singleElement()
                    .asString()
                    .contains("PLAINTEXT://0.0.0.0");
        }
    }
}
