package io.tarry.protocol.login;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.InputStream;
import java.net.URI;
import java.net.URL;
import java.net.URLConnection;
import java.security.Key;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.jose4j.jwk.JsonWebKey;
import org.jose4j.jwk.JsonWebKeySet;
import org.jose4j.jws.JsonWebSignature;
import org.jose4j.jwx.JsonWebStructure;
import org.jose4j.keys.resolvers.JwksVerificationKeyResolver;
import org.jose4j.lang.JoseException;
import org.jose4j.lang.UnresolvableKeyException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A token issuer's public keys, fetched when a login needs them. So the broker can start while the issuer is down, and
 * keeps using its cached keys if a refresh fails. Thread-safe.
 */
final class SigningKeys {
    private static final Logger LOG = LoggerFactory.getLogger(SigningKeys.class);
    private static final int MAX_BYTES = 1 << 20;
    private static final int TIMEOUT_MS = 3000;

    /**
     * The minimum time between fetches for an unknown key. It is needed because anyone can send a token with an unknown
     * key.
     */
    private static final long MIN_PAUSE_MS = 10_000;

    private final URL url;
    private final long refreshMs;
    private List<JsonWebKey> keys = List.of();
    private boolean wasRead;
    private long readAtNs;

    SigningKeys(SecurityConfig config) {
        String text = config.text(SecurityConfig.JWKS_URL);
        refreshMs = config.number(SecurityConfig.JWKS_REFRESH_MS);
        try {
            if (!text.matches("(https?|file):.+")) {
                throw new IOException("it is not an https, http or file URL");
            }
            url = URI.create(text).toURL();
            if (text.startsWith("file:")) {
                keys = read();
            }
        } catch (IOException | JoseException | IllegalArgumentException e) {
            throw config.wrong(
                    "%s must lead to a JSON web key set: %s.".formatted(SecurityConfig.JWKS_URL, e.getMessage()));
        }
    }

    Key find(JsonWebSignature token, List<JsonWebStructure> nesting) throws UnresolvableKeyException {
        try {
            return new JwksVerificationKeyResolver(noOlderThan(refreshMs)).resolveKey(token, nesting);
        } catch (UnresolvableKeyException unknown) {
            return new JwksVerificationKeyResolver(noOlderThan(MIN_PAUSE_MS)).resolveKey(token, nesting);
        }
    }

    private synchronized List<JsonWebKey> noOlderThan(long ageMs) {
        if (!wasRead || TimeUnit.NANOSECONDS.toMillis(System.nanoTime() - readAtNs) >= ageMs) {
            try {
                keys = read();
            } catch (IOException | JoseException | RuntimeException e) {
                LOG.warn(
                        "The keys for tokens could not be read ({}). Check {}.",
                        e.getClass().getSimpleName(),
                        SecurityConfig.JWKS_URL);
            }
            wasRead = true;
            readAtNs = System.nanoTime();
        }
        return keys;
    }

    private List<JsonWebKey> read() throws IOException, JoseException {
        URLConnection connection = url.openConnection();
        connection.setConnectTimeout(TIMEOUT_MS);
        connection.setReadTimeout(TIMEOUT_MS);
        try (InputStream in = connection.getInputStream()) {
            return new JsonWebKeySet(new String(in.readNBytes(MAX_BYTES), UTF_8)).getJsonWebKeys();
        }
    }
}
