/**
 * The HTTP server: its connections, authentication and routing. The routes themselves are in {@code server.http.api}.
 */
@NullMarked
package io.tarry.server.http;

import org.jspecify.annotations.NullMarked;
