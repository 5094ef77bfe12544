package io.tarry.broker.access;

import io.tarry.store.codec.Decoder;
import io.tarry.store.codec.Encoder;
import io.tarry.store.command.LeaderState;
import io.tarry.store.command.LoggedMap;
import io.tarry.store.command.WriteQueue;
import io.tarry.store.log.format.EntryKind;
import io.tarry.store.memory.StateBudget;
import java.nio.ByteBuffer;
import java.security.NoSuchAlgorithmException;
import java.util.Arrays;
import java.util.EnumMap;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.common.errors.ResourceNotFoundException;
import org.apache.kafka.common.errors.UnacceptableCredentialException;
import org.apache.kafka.common.errors.UnsupportedSaslMechanismException;
import org.apache.kafka.common.security.scram.ScramCredential;
import org.apache.kafka.common.security.scram.internals.ScramFormatter;
import org.apache.kafka.common.security.scram.internals.ScramMechanism;
import org.apache.kafka.common.utils.Utils;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The users who log in with a password, stored as salted SCRAM credentials. Thread-safe. The key of a
 * {@link EntryKind#USER} row is the user name, and its value is:
 *
 * <pre>
 * | count (1) | { mechanism (1) | iterations (4) | salt | stored key | server key } ... |
 * </pre>
 */
public final class Users {
    private static final Logger LOG = LoggerFactory.getLogger(Users.class);

    private static final int MAX_SALT_BYTES = 1024;

    private final AccessConfig config;
    private final LoggedMap<String, Map<ScramMechanism, ScramCredential>> table;

    Users(WriteQueue writes, StateBudget budget, AccessConfig config) {

        this.config = config;
        table = new Layout().newTable(writes, budget, "users", EntryKind.USER);
    }

    LoggedMap<?, ?> table() {
        return table;
    }

    /** Creates the user named by {@code sasl.first.user} once this node is the leader, unless a user exists by then. */
    public CompletableFuture<?> createFirst(LeaderState leadership) {
        if (config.firstUser().isEmpty() || !table.isEmpty()) {
            return CompletableFuture.completedFuture(null);
        }
        var credentials = new EnumMap<ScramMechanism, ScramCredential>(ScramMechanism.class);
        for (ScramMechanism mechanism : ScramMechanism.values()) {
            credentials.put(
                    mechanism,
                    formatter(mechanism).generateCredential(config.firstPassword(), mechanism.minIterations()));
        }
        var leading = new CompletableFuture<@Nullable Void>();
        leadership.whenLeading(() -> leading.complete(null));
        return leading.thenCompose(now -> table.change(
                        config.firstUser(), present -> table.appendedRows().isEmpty() ? credentials : present))
                .whenComplete((created, failure) -> {
                    if (failure != null) {
                        LOG.warn("The first user was not created, and the next start tries again.", failure);
                    } else if (created) {
                        LOG.info("Created the first user, {}.", config.firstUser());
                    }
                });
    }

    public Set<String> names() {
        return table.rows().keySet();
    }

    public UserCredentials credentials() {
        return new UserCredentials(table.rows());
    }

    /** Gives a user a credential from a password that the client has salted. */
    public CompletableFuture<?> set(
            String name, ScramMechanism mechanism, byte[] salt, byte[] saltedPassword, int iterations) {
        AccessControl.checkName(name);
        if (iterations < mechanism.minIterations() || iterations > mechanism.maxIterations()) {
            throw new UnacceptableCredentialException(
                    "Give %d to %d iterations.".formatted(mechanism.minIterations(), mechanism.maxIterations()));
        }
        if (salt.length == 0 || salt.length > MAX_SALT_BYTES || saltedPassword.length == 0) {
            throw new UnacceptableCredentialException(
                    "Give a salted password, and a salt of 1 to " + MAX_SALT_BYTES + " bytes.");
        }
        ScramCredential credential = formatter(mechanism).generateCredential(salt, saltedPassword, iterations);
        return table.change(name, present -> {
            Map<ScramMechanism, ScramCredential> all = copyOf(present);
            all.put(mechanism, credential);
            return all;
        });
    }

    /**
     * Deletes one credential, and the user too if that was its last. The user's connections stay open until they must
     * re-authenticate.
     */
    public CompletableFuture<?> delete(String name, ScramMechanism mechanism) {
        return table.change(name, present -> {
            Map<ScramMechanism, ScramCredential> all = copyOf(present);
            if (all.remove(mechanism) == null) {
                throw new ResourceNotFoundException(
                        "The user has no credential for " + mechanism.mechanismName() + ".");
            }
            return all.isEmpty() ? null : all;
        });
    }

    private static Map<ScramMechanism, ScramCredential> copyOf(
            @Nullable Map<ScramMechanism, ScramCredential> credentials) {
        return credentials == null ? new EnumMap<>(ScramMechanism.class) : new EnumMap<>(credentials);
    }

    /** The mechanism with this code in Kafka's protocol. */
    public static ScramMechanism mechanismOf(byte code) {
        return Arrays.stream(ScramMechanism.values())
                .filter(mechanism -> mechanism.type() == code)
                .findAny()
                .orElseThrow(() -> new UnsupportedSaslMechanismException("Choose SCRAM-SHA-256 or SCRAM-SHA-512."));
    }

    static ScramFormatter formatter(ScramMechanism mechanism) {
        try {
            return new ScramFormatter(mechanism);
        } catch (NoSuchAlgorithmException e) {
            throw new IllegalStateException("This JVM lacks " + mechanism.macAlgorithm() + ". Use another.", e);
        }
    }

    private static final class Layout extends AccessRowLayout<String, Map<ScramMechanism, ScramCredential>> {
        @Override
        public void writeKey(Encoder out, String name) {
            out.putString(name);
        }

        @Override
        public String readKey(Decoder in) {
            return in.getString();
        }

        @Override
        void writePresentValue(Encoder out, Map<ScramMechanism, ScramCredential> credentials) {
            out.putByte(credentials.size());
            credentials.forEach((mechanism, credential) -> out.putByte(mechanism.type())
                    .putInt(credential.iterations())
                    .putBytes(ByteBuffer.wrap(credential.salt()))
                    .putBytes(ByteBuffer.wrap(credential.storedKey()))
                    .putBytes(ByteBuffer.wrap(credential.serverKey())));
        }

        @Override
        Map<ScramMechanism, ScramCredential> readPresentValue(Decoder in) {
            Map<ScramMechanism, ScramCredential> credentials = copyOf(null);
            for (int left = in.getByte(); left > 0; left--) {
                ScramMechanism mechanism = mechanismOf(in.getByte());
                int iterations = in.getInt();
                credentials.put(
                        mechanism,
                        new ScramCredential(
                                Utils.toArray(in.getBytes()),
                                Utils.toArray(in.getBytes()),
                                Utils.toArray(in.getBytes()),
                                iterations));
            }
            return credentials;
        }
    }
}
