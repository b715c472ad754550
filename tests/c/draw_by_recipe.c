/*
 * Cases of the operators whose arguments must fit each other. A recipe has a word for each input, in their order:
 *
 *   n,2c,3      a tensor or an array. A small letter is a number up to 5, and a capital one up to 70, the same
 *               throughout the case. In a large case, n grows until the threads are reached.
 *   .           a tensor of rank 0, or an empty array
 *   a,b+a,b     a list of tensors
 *   a,b/l       a tensor of INT64 (l), INT32 (i), UINT8 (u), INT8 (c), BOOL (B), FLOAT (f) or BF16 (b), not the case's
 * dtype a/l=3>2     a tensor that holds 3, 5, 7 and so on; with =3 alone, only threes ~a,b        a matrix whose rows
 * are PATTERN_PITCH apart ^a,b  %a,b  a matrix that is transposed; and matrices that are FRACTAL_NZ, or with %^ their
 * transposes BSH         a string 2  0.5  0:3 a number, or one from a range; for a scalar, one that suits the dtype
 *   1:7/c       a scalar of a certain dtype
 *   ?word       now and then left out; and ! always
 *   *           the case's dtype
 *
 * Results have no words, but at the end #2 says that a list of results has two tensors, and not as many as the last
 * list of inputs.
 *
 * Integer data stays below k, if the recipe has that. An in-place form has the recipe of its plain one. If an operator
 * has several lines, which must be neighbours with the same names, each case draws one.
 */
#include <ctype.h>
#include <string.h>

#include "draw.h"
#include "recipes.h"

/* What all the arguments of one case share. */
typedef struct {
    Entropy *entropy;
    int64_t letters[128];
    aclDataType dtype;
    aclFormat format;
} Choices;

static int64_t read_number(const Choices *choices, const char **text) {
    char *end;
    int64_t number = strtoll(*text, &end, 10);
    if (end == *text) number = 1;
    if (*end == ':') number = from(choices->entropy, number, strtoll(end + 1, &end, 10));
    if (isalpha(*end)) number *= choices->letters[(int)*end++];
    *text = end;
    return number;
}

static List read_list(const Choices *choices, const char **text) {
    List list = {.present = true};
    if (**text == '.') return ++*text, list;
    do append(&list, read_number(choices, text));
    while (**text == ',' && ++*text);
    return list;
}

static aclDataType read_dtype(const char **text, aclDataType usual) {
    static const aclDataType dtypes[] = {ACL_INT64, ACL_UINT8, ACL_INT8, ACL_BOOL, ACL_FLOAT, ACL_INT32, ACL_BF16};
    static const char letters[] = "lucBfib";
    if (**text != '/') return usual;
    *text += 2;
    return dtypes[strchr(letters, (*text)[-1]) - letters];
}

static Progression read_progression(const Choices *choices, const char **text) {
    Progression progression = {.present = **text == '='};
    if (!progression.present) return progression;
    ++*text;
    progression.first = read_number(choices, text);
    if (**text == '>' && ++*text) progression.step = read_number(choices, text);
    return progression;
}

static Spec stored_matrices(List shape, aclDataType dtype, bool is_blocked, bool is_transposed) {
    Spec tensor = dense(shape, dtype, is_blocked ? ACL_FORMAT_FRACTAL_NZ : ACL_FORMAT_ND);
    if (is_transposed) {
        tensor.stride[shape.length - 2] = 1;
        tensor.stride[shape.length - 1] = shape.at[shape.length - 2];
    }
    return tensor;
}

static bool read_mark(const char **text, char mark) {
    return **text == mark && ++*text;
}

static Spec read_tensor(const Choices *choices, const char **text) {
    bool is_pattern = read_mark(text, '~'), is_blocked = read_mark(text, '%'), is_transposed = read_mark(text, '^');
    List shape = read_list(choices, text);
    aclDataType dtype = read_dtype(text, choices->dtype);
    if (dtype == ACL_INT64 && dtype != choices->dtype && shape.length > 1 && draw(choices->entropy, 2))
        dtype = ACL_INT32;
    if (is_blocked || is_transposed) return stored_matrices(shape, dtype, is_blocked, is_transposed);
    if (is_pattern)
        return (Spec){.shape = shape, .stride = {PATTERN_PITCH, 1}, .dtype = dtype, .format = choices->format};
    Spec tensor = any_layout(choices->entropy, shape, dtype, choices->format);
    tensor.progression = read_progression(choices, text);
    return tensor;
}

static void read_argument(const Choices *choices, const char *word, Kind kind, Argument *argument) {
    if (*word == '!' || (*word == '?' && draw(choices->entropy, 3) == 0)) return;
    word += *word == '?';
    argument->list.present = true;
    argument->dtype = dtype_is_floating(choices->dtype) ? ACL_DOUBLE : ACL_INT64;
    if (kind == KIND_TENSOR || kind == KIND_TENSOR_LIST) {
        do argument->tensors[argument->list.length++] = read_tensor(choices, &word);
        while (*word++ == '+');
    } else if (kind >= KIND_SCALAR_LIST && kind <= KIND_BOOL_ARRAY) {
        argument->list = read_list(choices, &word);
    } else if (kind == KIND_STRING) {
        memcpy(argument->text, word, strcspn(word, " "));
    } else if (word[strcspn(word, ". ")] == '.') {
        argument->integer = (int64_t)(argument->real = strtod(word, NULL));
    } else {
        argument->real = (double)(argument->integer = *word == '*' ? choices->dtype : read_number(choices, &word));
        argument->dtype = read_dtype(&word, argument->dtype);
    }
}

/* Returns the elements of the largest input. */
static int64_t follow(const Choices *choices, const char *words, Case *c) {
    int64_t largest = 1;
    int members = 1;
    const char *stated_members = strchr(words, '#');
    for (int i = 0; i < c->op->parameter_count; i++) {
        const struct Formal *formal = &c->op->parameters[i];
        Argument *argument = memset(&c->arguments[i], 0, sizeof *argument);
        if (stated_members) members = stated_members[1] - '0';
        argument->list = (List){.present = formal->is_result, .length = formal->is_result ? members : 0};
        for (int member = 0; member < argument->list.length; member++) argument->tensors[member].shape.present = true;

        if (formal->is_result) continue;
        EXPECT(*words);
        read_argument(choices, words, formal->kind, argument);
        words += strcspn(words, " ");
        words += *words == ' ';
        if (formal->kind == KIND_TENSOR_LIST) members = argument->list.length;
        int64_t count = 1;
        for (int axis = 0; axis < argument->tensors->shape.length; axis++) count *= argument->tensors->shape.at[axis];
        if (count > largest) largest = count;
    }
    EXPECT(!*words || words == stated_members);
    return largest;
}

static const Recipe *recipe_of(const Signature *op) {
    const char *name = op->name + strcspn(op->name, "ABCDEFGHIJKLMNOPQRSTUVWXYZ");
    for (int pass = 0; pass < 2; pass++, name += strncmp(name, "Inplace", 7) ? 0 : 7) {
        size_t length = strlen(name);
        for (const Recipe *recipe = RECIPES; recipe < RECIPES + COUNT(RECIPES); recipe++)
            for (const char *at = recipe->names; (at = strstr(at, name)); at++)
                if ((at == recipe->names || at[-1] == ' ') && (at[length] == ' ' || !at[length])) return recipe;
    }
    return NULL;
}

bool has_recipe(const Signature *op) {
    return recipe_of(op) != NULL;
}

bool is_serial(const Signature *op) {
    return has_recipe(op) && (recipe_of(op)->traits & SERIAL);
}

void draw_by_recipe(Entropy *entropy, Case *c, int scale) {
    const Recipe *recipe = recipe_of(c->op);
    int lines = 1;
    while (recipe + lines < RECIPES + COUNT(RECIPES) && !strcmp(recipe[lines].names, recipe->names)) lines++;
    if (lines > 1) recipe += draw(entropy, lines);
    Choices choices = {.entropy = entropy,
                       .dtype = draw_dtype(entropy, c->op->dtypes),
                       .format = recipe->traits & IMAGES ? ACL_FORMAT_NCHW : ACL_FORMAT_ND};
    for (int letter = 'A'; letter <= 'z'; letter++)
        if (isalpha(letter)) choices.letters[letter] = from(entropy, 1, isupper(letter) ? 70 : 5);
    int64_t largest = follow(&choices, recipe->words, c);
    if (scale > 2) {
        int64_t enough = ENOUGH_FOR_THREADS * (recipe->traits & LARGER ? 8 : 1);
        choices.letters['n'] *= enough / (largest > 1 ? largest : choices.letters['n']) + 1;
        follow(&choices, recipe->words, c);
    }
    c->integer_bound = strchr(recipe->words, 'k') ? choices.letters['k'] : 0;
    c->has_no_signs = recipe->traits & NO_SIGNS;
    c->has_heavy_diagonals = recipe->traits & HEAVY_DIAGONALS;
    bool is_inferred = infer_results(c);
    for (int i = 0; i < c->op->parameter_count; i++) {
        bool is_result = c->op->parameters[i].is_result && is_inferred;
        for (Spec *tensor = c->arguments[i].tensors; tensor < c->arguments[i].tensors + tensor_count(c, i); tensor++) {
            if (is_result) *tensor = any_layout(entropy, tensor->shape, tensor->dtype, choices.format);
            if (is_result ? recipe->traits & DENSE_RESULTS : recipe->traits & DENSE_INPUTS)
                *tensor = dense(tensor->shape, tensor->dtype, choices.format);
        }
    }
}
