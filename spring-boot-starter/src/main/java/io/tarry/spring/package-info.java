/** Schedules and receives delayed records in a Spring application. This package is public API, and the packages below it are not. */
@NullMarked
package io.tarry.spring;

import org.jspecify.annotations.NullMarked;
