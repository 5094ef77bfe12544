package io.tarry.protocol.api.access;

import io.tarry.broker.access.AccessControl;
import io.tarry.protocol.handler.ApiHandler;
import java.util.List;

/** Lists the handlers for users, ACLs and quotas. */
public final class AccessHandlers {
    private AccessHandlers() {}

    public static List<ApiHandler<?>> of(AccessControl access) {
        return List.of(
                new AclHandlers.Describe(access.acls()),
                new AclHandlers.Create(access.acls()),
                new AclHandlers.Delete(access.acls()),
                new UserHandlers.Describe(access.users()),
                new UserHandlers.Alter(access.users()),
                new QuotaHandlers.Describe(access.quotas()),
                new QuotaHandlers.Alter(access.quotas()));
    }
}
