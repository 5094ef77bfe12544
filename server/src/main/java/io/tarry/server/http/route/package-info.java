/** The types that define a route: its path, the permission that it requires, its request and its reply. */
@NullMarked
package io.tarry.server.http.route;

import org.jspecify.annotations.NullMarked;
