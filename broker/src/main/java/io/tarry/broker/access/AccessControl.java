package io.tarry.broker.access;

import io.tarry.store.Store;
import java.util.List;
import org.apache.kafka.common.errors.InvalidRequestException;

/**
 * The users, access rules and quotas of one broker. They are kept whether or not anything enforces them. Thread-safe.
 */
public final class AccessControl {
    /** The longest name of a user, a client or a resource in any of the tables. */
    static final int MAX_NAME_CHARS = 512;

    private final Users users;
    private final Acls acls;
    private final Quotas quotas;

    /** Registers with a store that has not started yet. */
    public AccessControl(Store store, AccessConfig config, QuotaMeters meters) {
        users = new Users(store, store.stateBudget(), config);
        acls = new Acls(store, store.stateBudget(), config);
        quotas = new Quotas(store, store.stateBudget(), config, meters);
        List.of(users.table(), acls.table(), quotas.table()).forEach(store::addStateMachine);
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

    public AccessView view() {
        return acls.viewWith(users.credentials());
    }

    static void checkName(String name) {
        if (name.length() > MAX_NAME_CHARS) {
            throw new InvalidRequestException(
                    "A name may have " + MAX_NAME_CHARS + " characters. Choose a shorter one.");
        }
    }
}
