/* The options whose row says all there is to know: which field gets what kind of value. */
#include "launcher/options/apply.h"

#include "launcher/options/values.h"

static void *field_of(const struct parser *parser, const struct choice *choice)
{
    return (char *)parser->options + choice->row->field;
}

bool apply_flag(struct parser *parser, const struct choice *choice, struct error *error UNUSED)
{
    *(bool *)field_of(parser, choice) = true;
    return true;
}

bool apply_any_text(struct parser *parser, const struct choice *choice, struct error *error UNUSED)
{
    replace_text(field_of(parser, choice), choice->value);
    return true;
}

bool apply_text(struct parser *parser, const struct choice *choice, struct error *error)
{
    replace_text(field_of(parser, choice), choice->value);
    return *choice->value || choice_expected(choice, "a value", error);
}

/* No script is "", which also overrides the site's. */
bool apply_script(struct parser *parser, const struct choice *choice, struct error *error UNUSED)
{
    replace_text(field_of(parser, choice), choice_says(choice, "none") ? "" : choice->value);
    return true;
}

bool apply_number(struct parser *parser, const struct choice *choice, struct error *error)
{
    const struct option_row *row = choice->row;
    return choice_number(choice, row->least, row->most, field_of(parser, choice), error);
}

bool apply_word(struct parser *parser, const struct choice *choice, struct error *error)
{
    struct strings words = {0};
    strings_split(&words, choice->row->value, "=|");
    unsigned index = 0;
    while (index < words.count && !choice_says(choice, words.items[index]))
        index++;
    const bool found = index < words.count;
    strings_free(&words);
    if (found)
        *(unsigned *)field_of(parser, choice) = index;
    return found || choice_expected(choice, choice->row->value + 1, error);
}

bool apply_plugin_value(struct parser *parser, const struct choice *choice,
                        struct error *error UNUSED)
{
    const struct option_row *row = choice->row;
    struct plugin_setting *setting = plugin_settings_add(
        &parser->options->plugin_settings, row->name, option_is_flag(row) ? NULL : choice->value);
    setting->is_inherited = row->traits & INHERITED;
    return true;
}

bool apply_plugin_command(struct parser *parser, const struct choice *choice, struct error *error)
{
    struct plugin_setting *setting =
        plugin_settings_add(&parser->options->plugin_settings, choice->row->name, NULL);
    return value_ranks_and_command(choice->value, setting, error) || choice_fail(choice, error);
}
