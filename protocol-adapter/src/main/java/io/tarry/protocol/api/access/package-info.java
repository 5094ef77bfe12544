/** What each API requires of its caller, and the APIs that manage users, access rules and quotas. */
@NullMarked
package io.tarry.protocol.api.access;

import org.jspecify.annotations.NullMarked;
