package io.tarry.protocol.login;

import static java.util.Objects.requireNonNull;
import static org.apache.kafka.common.config.ConfigDef.Importance.HIGH;
import static org.apache.kafka.common.config.ConfigDef.Importance.LOW;
import static org.apache.kafka.common.config.ConfigDef.Range.atLeast;
import static org.apache.kafka.common.config.ConfigDef.Type.INT;
import static org.apache.kafka.common.config.ConfigDef.Type.LIST;
import static org.apache.kafka.common.config.ConfigDef.Type.LONG;
import static org.apache.kafka.common.config.ConfigDef.Type.PASSWORD;
import static org.apache.kafka.common.config.ConfigDef.Type.STRING;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.common.config.ConfigDef;
import org.apache.kafka.common.config.ConfigException;
import org.apache.kafka.common.security.auth.SecurityProtocol;

/**
 * The TLS and SASL settings of one listener. Each can be overridden for that listener with the prefix
 * {@code listener.name.<name>.}. Immutable.
 */
public final class SecurityConfig {
    /** The part of a per-listener setting's name that precedes the listener name. */
    public static final String LISTENER_PREFIX = "listener.name.";

    static final String KEYSTORE = "ssl.keystore.location";
    static final String KEYSTORE_KEY = "ssl.keystore.key";
    static final String TRUSTSTORE = "ssl.truststore.location";
    static final String TRUSTED_CERTIFICATES = "ssl.truststore.certificates";
    static final String CLIENT_AUTH = "ssl.client.auth";
    static final String ENGINE = "ssl.engine";
    static final String CIPHER_SUITES = "ssl.cipher.suites";
    static final String PROTOCOLS = "ssl.enabled.protocols";
    static final String MAPPING_RULES = "ssl.principal.mapping.rules";
    static final String MECHANISMS = "sasl.enabled.mechanisms";
    static final String MAX_LOGIN_BYTES = "sasl.server.max.receive.size";
    static final String MAX_LOGIN_MS = "connections.max.unauthenticated.ms";
    static final String MAX_SESSION_MS = "connections.max.reauth.ms";
    static final String FAILURE_DELAY_MS = "connection.failed.authentication.delay.ms";
    static final String JWKS_URL = "sasl.oauthbearer.jwks.endpoint.url";
    static final String JWKS_REFRESH_MS = "sasl.oauthbearer.jwks.endpoint.refresh.ms";
    static final String ISSUER = "sasl.oauthbearer.expected.issuer";
    static final String AUDIENCE = "sasl.oauthbearer.expected.audience";
    static final String SUBJECT_CLAIM = "sasl.oauthbearer.sub.claim.name";
    static final String CLOCK_SKEW_SECONDS = "sasl.oauthbearer.clock.skew.seconds";

    static final String PLAIN = "PLAIN";
    static final String OAUTHBEARER = "OAUTHBEARER";

    private final String listenerName;
    private final Map<String, String> given;
    private final Map<String, Object> values;

    SecurityConfig(String listenerName, SecurityProtocol protocol, Map<String, String> settings) {
        this.listenerName = listenerName;
        given = new HashMap<>(settings);
        if (protocol == SecurityProtocol.SASL_SSL) {
            given.remove(
                    // As in Kafka, a SASL_SSL listener asks for client certificates only if its per-listener setting
                    // says so.
                    CLIENT_AUTH);
        }
        ConfigDef definition = definition();
        settings.forEach((name, value) -> definition.names().stream()
                .filter(own -> isFor(listenerName, name, own))
                .forEach(own -> given.put(own, value)));
        given.keySet().retainAll(definition.names());
        values = definition.parse(given);
    }

    /**
     * Whether {@code setting} is the per-listener form of {@code own} for this listener. Dots, dashes and underscores
     * are treated as equal, because an environment variable's name cannot distinguish them.
     */
    static boolean isFor(String listenerName, String setting, String own) {
        return setting.replaceAll("[-_]", ".")
                .equalsIgnoreCase((LISTENER_PREFIX + listenerName + "." + own).replaceAll("[-_]", "."));
    }

    public static ConfigDef definition() {
        var storeTypes = ConfigDef.ValidString.in("JKS", "PKCS12", "PEM");
        return new ConfigDef()
                .define(
                        KEYSTORE,
                        STRING,
                        null,
                        HIGH,
                        "The file with the broker's private key and certificate chain. It is read again when it changes.")
                .define("ssl.keystore.type", STRING, "JKS", storeTypes, HIGH, "PEM, PKCS12 or JKS.")
                .define("ssl.keystore.password", PASSWORD, null, HIGH, "The password of a PKCS12 or JKS key store.")
                .define("ssl.key.password", PASSWORD, null, LOW, "The password of the private key, if it has its own.")
                .define(KEYSTORE_KEY, PASSWORD, null, LOW, "The private key as PEM text in PKCS#8, instead of a file.")
                .define(
                        "ssl.keystore.certificate.chain",
                        PASSWORD,
                        null,
                        LOW,
                        "The certificate chain as PEM text, with ssl.keystore.key.")
                .define(
                        TRUSTSTORE,
                        STRING,
                        null,
                        HIGH,
                        "The file with the authorities that sign clients' certificates. It is read again when it changes.")
                .define("ssl.truststore.type", STRING, "JKS", storeTypes, HIGH, "PEM, PKCS12 or JKS.")
                .define("ssl.truststore.password", PASSWORD, null, LOW, "The password of a PKCS12 or JKS trust store.")
                .define(TRUSTED_CERTIFICATES, PASSWORD, null, LOW, "The authorities as PEM text, instead of a file.")
                .define(
                        CLIENT_AUTH,
                        STRING,
                        "none",
                        ConfigDef.ValidString.in("none", "requested", "required"),
                        HIGH,
                        "Whether an SSL listener's clients show a certificate: none, requested or required.")
                .define(
                        MAPPING_RULES,
                        STRING,
                        "DEFAULT",
                        LOW,
                        "Kafka's rules for making a user's name of a certificate's subject. By default it is the whole subject.")
                .define(
                        PROTOCOLS,
                        LIST,
                        "TLSv1.2,TLSv1.3",
                        ConfigDef.ValidList.in(false, "TLSv1.2", "TLSv1.3"),
                        LOW,
                        "The versions of TLS.")
                .define(CIPHER_SUITES, LIST, "", LOW, "The cipher suites. By default they are those of the ssl.engine.")
                .define(
                        ENGINE,
                        STRING,
                        "auto",
                        ConfigDef.CaseInsensitiveValidString.in("auto", "boringssl", "jdk"),
                        LOW,
                        "What encrypts the connections: boringssl, jdk, or auto. BoringSSL is faster, and auto uses it on Linux unless the listener asks for client certificates, names its cipher suites, or has a key other than RSA or EC.")
                .define(
                        MECHANISMS,
                        LIST,
                        "SCRAM-SHA-256,SCRAM-SHA-512",
                        ConfigDef.ValidList.in(false, PLAIN, "SCRAM-SHA-256", "SCRAM-SHA-512", OAUTHBEARER),
                        HIGH,
                        "Any of PLAIN, SCRAM-SHA-256, SCRAM-SHA-512 and OAUTHBEARER.")
                .define(
                        MAX_LOGIN_BYTES,
                        INT,
                        512 * 1024,
                        atLeast(1024),
                        LOW,
                        "The largest request before a SASL client has logged in.")
                .define(
                        MAX_LOGIN_MS,
                        LONG,
                        10_000L,
                        atLeast(1),
                        LOW,
                        "A connection that has not finished its TLS handshake and its login by then is closed.")
                .define(
                        MAX_SESSION_MS,
                        LONG,
                        0L,
                        atLeast(0),
                        LOW,
                        "How long a SASL login lasts before the client must repeat it. With 0, only a token's expiry ends it.")
                .define(
                        FAILURE_DELAY_MS,
                        INT,
                        100,
                        atLeast(0),
                        LOW,
                        "How long the answer to a failed SASL login is held back.")
                .define(
                        JWKS_URL,
                        STRING,
                        "",
                        HIGH,
                        "Where the keys that sign OAUTHBEARER tokens are: an https, http or file URL.")
                .define(
                        JWKS_REFRESH_MS,
                        LONG,
                        3_600_000L,
                        atLeast(1),
                        LOW,
                        "How old those keys may be. A token with an unknown key has them read sooner.")
                .define(ISSUER, STRING, "", HIGH, "The iss claim that a token must have.")
                .define(AUDIENCE, LIST, "", HIGH, "A token's aud claim must have one of these.")
                .define(SUBJECT_CLAIM, STRING, "sub", LOW, "The claim with the user's name.")
                .define(
                        CLOCK_SKEW_SECONDS,
                        INT,
                        30,
                        atLeast(0),
                        LOW,
                        "How far the issuer's clock may be from the broker's.");
    }

    /** The settings that were given explicitly, by their names without the listener prefix. */
    Map<String, String> given() {
        return given;
    }

    String text(String name) {
        return (String) requireNonNull(values.get(name));
    }

    long number(String name) {
        return ((Number) requireNonNull(values.get(name))).longValue();
    }

    List<String> list(String name) {
        return ((List<?>) requireNonNull(values.get(name)))
                .stream().map(Object::toString).toList();
    }

    ConfigException wrong(String remedy) {
        return new ConfigException("The listener " + listenerName + " cannot start. " + remedy);
    }
}
