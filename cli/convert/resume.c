#include "cli/convert/resume.h"

#include "cli/convert/store.h"
#include "imaging/options.h"
#include "imaging/plan.h"

static bool needs_plan(const cli_target *target)
{
    for (size_t i = 0; cli_target_names_format(target) && i < target->recipe->count; i++) {
        if (target->recipe->outputs[i].encoding.format == IMG_FORMAT_AUTO)
            return true;
    }
    return cli_target_names_size(target);
}

/* Of all that the pipeline measures in the pixels, only this changes a size. */
static bool trims(const img_recipe *recipe)
{
    const img_spec *spec;
    for (size_t i = 0; (spec = img_recipe_spec(recipe, i)); i++) {
        if (spec->trim != IMG_UNSET)
            return true;
    }
    return false;
}

static bool all_exist(const cli_target *target, const cli_item *item)
{
    for (size_t i = 0; i < target->recipe->count; i++) {
        char path[PATH_MAX];
        struct stat status;
        if (!cli_target_name(target, item->input.relative, i, &item->outputs[i], path) ||
            !cli_result_exists(path, &status))
            return false;
    }
    return true;
}

bool cli_resume_by_start(const cli_target *target, cli_item *item, img_span start)
{
    img_probe probe = { 0 };
    img_error error;
    if (needs_plan(target) || img_sniff(start, &probe.format, &error))
        return false;
    for (size_t i = 0; i < target->recipe->count; i++) {
        img_encoding encoding = target->recipe->outputs[i].encoding;
        if (img_encoding_resolve(&encoding, &probe, false, &error))
            return false;
        item->outputs[i].format = encoding.format;
    }
    return all_exist(target, item);
}

bool cli_resume_by_headers(const cli_target *target, cli_item *item, img_span file)
{
    const img_recipe *recipe = target->recipe;
    img_probe probe;
    img_error error;
    if (!needs_plan(target) || trims(recipe) || img_probe_read(&probe, file, &error))
        return false;
    img_plan *plan = NULL;
    const bool planned = !img_probe_choose(&probe, recipe, &error) &&
                         !img_plan_create(&plan, &probe, NULL, recipe, UINT32_MAX, &error);
    for (size_t i = 0; planned && i < recipe->count; i++)
        item->outputs[i] =
            (img_output){ plan->outputs[i].encoding.format, .size = plan->outputs[i].size };
    img_plan_destroy(&plan);
    img_probe_clear(&probe);
    return planned && all_exist(target, item);
}
