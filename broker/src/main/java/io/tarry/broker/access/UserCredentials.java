package io.tarry.broker.access;

import java.security.GeneralSecurityException;
import java.security.MessageDigest;
import java.util.Map;
import org.apache.kafka.common.security.scram.ScramCredential;
import org.apache.kafka.common.security.scram.internals.ScramFormatter;
import org.apache.kafka.common.security.scram.internals.ScramMechanism;

/**
 * Checks logins against the committed users. After the log has closed, it keeps working with the last committed users.
 * Thread-safe.
 */
public final class UserCredentials {
    private final Map<String, Map<ScramMechanism, ScramCredential>> byName;

    UserCredentials(Map<String, Map<ScramMechanism, ScramCredential>> byName) {
        this.byName = byName;
    }

    /** Returns an empty map if there is no such user. */
    public Map<ScramMechanism, ScramCredential> credentialsOf(String name) {
        return byName.getOrDefault(name, Map.of());
    }

    /**
     * Whether the password matches one of the user's credentials. This takes some milliseconds. It takes equally long
     * for an unknown user, so that timing does not reveal which names exist.
     */
    public boolean hasPassword(String name, String password) {
        Map<ScramMechanism, ScramCredential> credentials = credentialsOf(name);
        if (credentials.isEmpty()) {
            for (ScramMechanism mechanism : ScramMechanism.values()) {
                storedKey(mechanism, password, new byte[1], mechanism.minIterations());
            }
        }
        return credentials.entrySet().stream()
                .anyMatch(each -> MessageDigest.isEqual(
                        each.getValue().storedKey(),
                        storedKey(
                                each.getKey(),
                                password,
                                each.getValue().salt(),
                                each.getValue().iterations())));
    }

    private static byte[] storedKey(ScramMechanism mechanism, String password, byte[] salt, int iterations) {
        try {
            ScramFormatter formatter = Users.formatter(mechanism);
            return formatter.storedKey(formatter.clientKey(formatter.saltedPassword(password, salt, iterations)));
        } catch (GeneralSecurityException | IllegalArgumentException emptyPassword) {
            return new byte[0];
        }
    }
}
