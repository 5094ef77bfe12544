package io.tarry.broker.access;

import io.tarry.store.Store;
import io.tarry.store.command.LoggedMap;
import java.util.List;
import org.apache.kafka.common.errors.InvalidRequestException;

/** The users, ACLs and quotas of one broker. They are stored even if the settings do not enforce them. Thread-safe. */
public final class AccessControl {
    /** The maximum length of a user name, client id or resource name. */
    static final int MAX_NAME_CHARS = 512;

    private final Users users;
    private final Acls acls;
    private final Quotas quotas;

    /** Adds the three tables to the store, which must not have started yet. */
    public AccessControl(Store store, AccessConfig config, QuotaMeters meters) {
        users = new Users(store, store.stateBudget(), config);
        acls = new Acls(store, store.stateBudget(), config);
        quotas = new Quotas(store, store.stateBudget(), config, meters);
        tables().forEach(store::addStateMachine);
    }

    public List<LoggedMap<?, ?>> tables() {
        return List.of(users.table(), acls.table(), quotas.table());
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
