package io.tarry.broker.access;

import static java.util.Objects.requireNonNull;

import java.util.Map;
import org.apache.kafka.common.config.ConfigDef;
import org.apache.kafka.common.config.ConfigDef.Importance;
import org.apache.kafka.common.config.ConfigDef.Range;
import org.apache.kafka.common.config.ConfigException;
import org.apache.kafka.common.config.types.Password;

/** The settings for users, ACLs and quotas. Immutable. */
public final class AccessConfig {
    static final String SUPER_USERS = "super.users";
    static final String ALLOW_WITHOUT_ACL = "allow.everyone.if.no.acl.found";
    static final String AUTHORIZER = "authorizer.class.name";
    static final String STANDARD_AUTHORIZER = "org.apache.kafka.metadata.authorizer.StandardAuthorizer";

    private static final String FIRST_USER = "sasl.first.user";
    private static final String FIRST_PASSWORD = "sasl.first.password";
    private static final String WINDOWS = "quota.window.num";
    private static final String WINDOW_SECONDS = "quota.window.size.seconds";

    private final Map<String, Object> values;

    /** Takes values that were parsed with the definitions from {@link #define}. */
    public AccessConfig(Map<String, Object> values) {
        this.values = values;
        if (firstUser().isEmpty() != firstPassword().isEmpty()) {
            throw new ConfigException("Give both " + FIRST_USER + " and " + FIRST_PASSWORD + ", or neither.");
        }
        if (firstUser().length() > AccessControl.MAX_NAME_CHARS) {
            throw new ConfigException(
                    FIRST_USER, firstUser(), "Give at most " + AccessControl.MAX_NAME_CHARS + " characters.");
        }
        if (!enforcesAcls() && !superUsers().isEmpty()) {
            throw new ConfigException(
                    SUPER_USERS,
                    superUsers(),
                    "Without " + AUTHORIZER + " everyone may do everything. Set that to " + STANDARD_AUTHORIZER + ".");
        }
    }

    public static void define(ConfigDef definition) {
        definition
                .define(
                        AUTHORIZER,
                        ConfigDef.Type.STRING,
                        "",
                        AccessConfig::checkAuthorizer,
                        Importance.HIGH,
                        "Turns on access rules. The one value is " + STANDARD_AUTHORIZER + ".")
                .define(
                        SUPER_USERS,
                        ConfigDef.Type.STRING,
                        "",
                        AccessConfig::checkPrincipals,
                        Importance.HIGH,
                        "Those whom no access rule binds, such as User:admin;User:ops.")
                .define(
                        ALLOW_WITHOUT_ACL,
                        ConfigDef.Type.BOOLEAN,
                        false,
                        Importance.MEDIUM,
                        "Whether everyone may use a resource that no access rule names.")
                .define(
                        FIRST_USER,
                        ConfigDef.Type.STRING,
                        "",
                        Importance.HIGH,
                        "A user to create at the start, if the broker has none.")
                .define(
                        FIRST_PASSWORD,
                        ConfigDef.Type.PASSWORD,
                        null,
                        Importance.HIGH,
                        "That user's password. Only salted hashes of it are stored.")
                .define(
                        WINDOWS,
                        ConfigDef.Type.INT,
                        11,
                        Range.between(1, 3600),
                        Importance.LOW,
                        "A client that has rested may use at once its quota for one window fewer than this, or for one.")
                .define(
                        WINDOW_SECONDS,
                        ConfigDef.Type.INT,
                        1,
                        Range.between(1, 3600),
                        Importance.LOW,
                        "The length of such a window.");
    }

    private static void checkAuthorizer(String name, Object value) {
        if (!value.equals("") && !value.equals(STANDARD_AUTHORIZER)) {
            throw new ConfigException(name, value, "Tarry has one authorizer. Give " + STANDARD_AUTHORIZER + ".");
        }
    }

    private static void checkPrincipals(String name, Object value) {
        for (String principal : value.toString().split(";", -1)) {
            if (!principal.isBlank() && !principal.strip().startsWith("User:")) {
                throw new ConfigException(name, value, "Write each as User:name, with semicolons between them.");
            }
        }
    }

    boolean enforcesAcls() {
        return !value(AUTHORIZER, String.class).isEmpty();
    }

    String superUsers() {
        return value(SUPER_USERS, String.class);
    }

    boolean allowsWithoutAcl() {
        return value(ALLOW_WITHOUT_ACL, Boolean.class);
    }

    String firstUser() {
        return value(FIRST_USER, String.class);
    }

    String firstPassword() {
        return values.get(FIRST_PASSWORD) instanceof Password password ? password.value() : "";
    }

    int burstSeconds() {
        return Math.max(1, value(WINDOWS, Integer.class) - 1) * value(WINDOW_SECONDS, Integer.class);
    }

    private <T> T value(String name, Class<T> type) {
        return type.cast(requireNonNull(values.get(name)));
    }
}
