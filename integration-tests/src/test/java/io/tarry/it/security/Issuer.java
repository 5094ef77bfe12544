package io.tarry.it.security;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import javax.security.auth.callback.Callback;
import javax.security.auth.login.AppConfigurationEntry;
import org.apache.kafka.common.security.auth.AuthenticateCallbackHandler;
import org.apache.kafka.common.security.oauthbearer.OAuthBearerTokenCallback;
import org.apache.kafka.common.security.oauthbearer.internals.secured.BasicOAuthBearerToken;
import org.jose4j.jwk.JsonWebKeySet;
import org.jose4j.jwk.RsaJsonWebKey;
import org.jose4j.jwk.RsaJwkGenerator;
import org.jose4j.jws.JsonWebSignature;
import org.jose4j.jwt.JwtClaims;
import org.jose4j.lang.JoseException;

/** Signs tokens, and serves its key as an identity provider does. */
final class Issuer implements AutoCloseable {
    static final String NAME = "https://issuer.test";
    static final String AUDIENCE = "tarry";

    private final HttpServer server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
    private volatile RsaJsonWebKey key;

    Issuer() throws IOException, JoseException {
        rotate();
        server.createContext("/keys", exchange -> answer(exchange, new JsonWebKeySet(key).toJson()));
        // The path names the user, whatever the client's credentials are.
        server.createContext("/token/", exchange -> {
            String user = exchange.getRequestURI().getPath().substring("/token/".length());
            answer(exchange, "{\"access_token\": \"%s\"}".formatted(token(user)));
        });
        server.start();
    }

    private static void answer(HttpExchange exchange, String json) throws IOException {
        byte[] body = json.getBytes(UTF_8);
        exchange.getResponseHeaders().set("Content-Type", "application/json");
        exchange.sendResponseHeaders(200, body.length);
        exchange.getResponseBody().write(body);
        exchange.close();
    }

    String tokenUrl(String user) {
        return keysUrl().replace("/keys", "/token/" + user);
    }

    void rotate() throws JoseException {
        RsaJsonWebKey next = RsaJwkGenerator.generateJwk(2048);
        next.setKeyId(UUID.randomUUID().toString());
        key = next;
    }

    String keysUrl() {
        return "http://127.0.0.1:" + server.getAddress().getPort() + "/keys";
    }

    String token(String user) {
        return token(user, claims -> {});
    }

    String token(String user, java.util.function.Consumer<JwtClaims> change) {
        var claims = new JwtClaims();
        claims.setSubject(user);
        claims.setIssuer(NAME);
        claims.setAudience(AUDIENCE);
        claims.setIssuedAtToNow();
        claims.setExpirationTimeMinutesInTheFuture(60);
        change.accept(claims);
        var signed = new JsonWebSignature();
        signed.setPayload(claims.toJson());
        signed.setKey(key.getPrivateKey());
        signed.setKeyIdHeaderValue(key.getKeyId());
        signed.setAlgorithmHeaderValue("RS256");
        try {
            return signed.getCompactSerialization();
        } catch (JoseException e) {
            throw new IllegalStateException(e);
        }
    }

    @Override
    public void close() {
        server.stop(0);
    }

    /** Has a Java client send the token in its JAAS settings, whatever that says. */
    public static final class GivenToken implements AuthenticateCallbackHandler {
        private String token;

        @Override
        public void configure(Map<String, ?> settings, String mechanism, List<AppConfigurationEntry> entries) {
            token = (String) entries.get(0).getOptions().get("token");
        }

        @Override
        public void handle(Callback[] questions) {
            if (questions[0] instanceof OAuthBearerTokenCallback question) {
                long nowMs = System.currentTimeMillis();
                question.token(new BasicOAuthBearerToken(token, Set.of(), nowMs + 3_600_000, "unchecked", nowMs));
            }
        }

        @Override
        public void close() {}
    }
}
