package io.tarry.broker.access;

import io.tarry.store.Store;
import io.tarry.store.env.Environment;
import org.apache.kafka.common.errors.InvalidRequestException;

/** The users, access rules and quotas of one broker. They are kept whether or not anything enforces them. Thread-safe. */
public final class Access {
    /** The longest name of a user, a client or a resource in any of the tables. */
    static final int MAX_NAME_CHARS = 512;

    private final Users users;
    private final Acls acls;
    private final Quotas quotas;

    /** Registers with a store that has not started yet. */
    public Access(Store store, AccessConfig config, Environment env) {
        users = new Users(store, config);
        acls = new Acls(store, config);
        quotas = new Quotas(store, config, env);
    }

    public Users users() {
        return users;
    }

    public Acls acls() {
        return acls;
    }

    public Quotas quotas() {
        return quotas;
    }

    static void checkName(String name) {
        if (name.length() > MAX_NAME_CHARS) {
            throw new InvalidRequestException(
                    "A name may have " + MAX_NAME_CHARS + " characters. Choose a shorter one.");
        }
    }
}
