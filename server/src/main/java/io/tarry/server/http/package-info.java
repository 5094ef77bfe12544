/** The HTTP API: a small server, and one class for each group of routes. */
@NullMarked
package io.tarry.server.http;

import org.jspecify.annotations.NullMarked;
